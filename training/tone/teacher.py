"""The teacher: RoBERTa, fine-tuned on the labelled tweets. It is far too slow to ship."""

import itertools
import logging
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    get_linear_schedule_with_warmup,
)

from postcrunch.native import Floats
from training.tone.glosses import in_words

ENCODER = "FacebookAI/roberta-base"
FROZEN_LAYERS = 3  # the lowest learn least, and freezing them spares a sixth of the work
BATCH_TEXTS = 32
BATCH_TOKENS = 2048  # when it only labels
MOST_TOKENS = 72
OWN_TOKENS = slice(3, -2)  # those of the phrase in `as_reply`
log = logging.getLogger("training")


def _as_read(text: str) -> str:
    """With a space in front, so that the first word is the same token as anywhere else."""
    return " " + in_words(re.sub(r"https?://\S+", "http", text))


def as_reply(phrase: str) -> str:
    """No labelled tweet is a bare word or two, and the teacher reads most of those as neutral."""
    return f"@user {phrase}."


class Teacher:
    def __init__(self, weights: str | Path = ENCODER) -> None:
        torch.manual_seed(0)
        self.tokenizer = AutoTokenizer.from_pretrained(ENCODER)
        # On a CPU, bfloat16 is fast only with this attention and this form of GELU.
        self.network = AutoModelForSequenceClassification.from_pretrained(
            weights,
            num_labels=3,
            attn_implementation="eager",
            hidden_act="gelu_pytorch_tanh",
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
        )

    def _encoded(self, texts: list[str]) -> list[list[int]]:
        read = list(map(_as_read, texts))
        return list(self.tokenizer(read, truncation=True, max_length=MOST_TOKENS)["input_ids"])

    def _padded(self, rows: list[list[int]]) -> dict[str, torch.Tensor]:
        return dict(self.tokenizer.pad({"input_ids": rows}, return_tensors="pt"))

    def learn(self, texts: list[str], labels: list[int]) -> None:
        """One pass. Each tone weighs the same in all, as it does in macro recall."""
        rows, wanted = self._encoded(texts), torch.tensor(labels)
        batches = _batches_of_like_length(rows)
        encoder = self.network.roberta
        for frozen in (encoder.embeddings, encoder.encoder.layer[:FROZEN_LAYERS]):
            frozen.requires_grad_(False)
        learnt = [x for x in self.network.parameters() if x.requires_grad]
        optimiser = torch.optim.AdamW(learnt, lr=3e-5, betas=(0.9, 0.98), fused=True)
        schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 16, len(batches))
        weights = len(labels) / (3 * torch.bincount(wanted))
        losses = []
        for step, batch in enumerate(batches, 1):
            with torch.autocast("cpu", torch.bfloat16):
                logits = self.network(**self._padded([rows[x] for x in batch])).logits
            loss = torch.nn.functional.cross_entropy(logits.float(), wanted[batch], weights)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(learnt, 1.0, foreach=True)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            losses.append(loss.item())
            if step % 25 == 0:
                log.info("teacher: step %d of %d, loss %.3f", step, len(batches), np.mean(losses))
                losses.clear()

    def known_words(self) -> list[str]:
        """Those that are one token of the encoder, commonest first."""
        tokens = self.tokenizer.convert_ids_to_tokens(range(len(self.tokenizer)))
        return [x[1:] for x in tokens if re.fullmatch("Ġ[A-Za-z]{3,}", x)]

    def label(self, texts: list[str]) -> Floats:
        """Each text's logits."""
        found = np.empty((len(texts), 3), np.float32)
        for batch, output in self._outputs(texts):
            found[batch] = output.logits.float()
        return found

    def describe(self, words: list[str]) -> Floats:
        """Of each word alone, in a row: its vector in an early layer and the last, its logits."""
        found = np.empty((len(words), 2 * self.network.config.hidden_size + 3), np.float32)
        for batch, output in self._outputs(list(map(as_reply, words))):
            early, last = output.hidden_states[FROZEN_LAYERS], output.hidden_states[-1]
            parts = early[:, OWN_TOKENS].mean(1).nan_to_num(), last[:, 0], output.logits
            found[batch] = torch.cat(parts, 1).float()
        return found

    @torch.no_grad()
    def _outputs(self, texts: list[str]) -> Iterator[tuple[list[int], Any]]:
        """For batches of one length, which need no padding."""
        network, rows = self.network.bfloat16().eval(), self._encoded(texts)
        order = sorted(range(len(rows)), key=lambda x: len(rows[x]))
        for length, alike in itertools.groupby(order, lambda x: len(rows[x])):
            while batch := list(itertools.islice(alike, BATCH_TOKENS // length)):
                ids = torch.tensor([rows[x] for x in batch])
                yield batch, network(ids, output_hidden_states=True)


def _batches_of_like_length(rows: list[list[int]]) -> list[list[int]]:
    """In random order. Padding would be a third of the work."""
    rng = random.Random(0)
    order = sorted(range(len(rows)), key=lambda x: len(rows[x]) + rng.random())
    batches = [order[at : at + BATCH_TEXTS] for at in range(0, len(order), BATCH_TEXTS)]
    rng.shuffle(batches)
    return batches
