"""Targets, and results as a Markdown table."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

from benchmarks.measure import Cost
from benchmarks.race import Result

HEADER = (
    "| Case | Input | postcrunch | Peers | Ratio to the fastest | Target | Met |\n"
    "|---|--:|--:|---|--:|---|---|"
)


class Target(NamedTuple):
    text: str = ""
    ratio: float = 0  # the least that the fastest peer's time over ours may be
    seconds: float = 0  # or the most that ours may be
    peak_bytes: float = math.inf


def faster(times: float, within_gigabytes: float = math.inf) -> Target:
    return _within(f"{times:g}x", times, within_gigabytes)


def costs_at_most(times: float, within_gigabytes: float = math.inf) -> Target:
    return _within(f"at most {times:g} times its time", 1 / times, within_gigabytes)


def _within(text: str, ratio: float, gigabytes: float) -> Target:
    memory = f", under {gigabytes:g} GB" if gigabytes < math.inf else ""
    return Target(text + memory, ratio=ratio, peak_bytes=gigabytes * 1e9)


def under(seconds: float) -> Target:
    return Target(f"under {seconds:g} s", seconds=seconds)


def ratio_of(result: Result) -> float | None:
    if result.faults or not result.ours or not result.peers:
        return None
    return min(cost.seconds for cost in result.peers.values()) / result.ours.seconds


def is_met(target: Target, result: Result) -> bool | None:
    """None with no target, or with no peer to confirm the answer."""
    ratio = ratio_of(result)
    if ratio is None or not result.ours or not target.text:
        return None
    if result.ours.peak_bytes >= target.peak_bytes:
        return False
    return result.ours.seconds < target.seconds if target.seconds else ratio >= target.ratio


def _size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 995e6 else f"{size / 1e6:.0f} MB"


def _cost(cost: Cost) -> str:
    return f"{cost.seconds:.{3 if cost.seconds < 0.1 else 2}f} s ({_size(cost.peak_bytes)})"


def row(name: str, target: Target, result: Result) -> str:
    peers = [f"{x} {_cost(y)}" for x, y in sorted(result.peers.items(), key=lambda x: x[1])]
    ratio = ratio_of(result)
    cells = (
        name,
        _size(result.input_bytes),
        _cost(result.ours) if result.ours else "",
        ", ".join(peers + [f"{x} left out" for x in result.left_out]),
        f"{ratio:.2f}x" if ratio else "FAULT" if result.faults else "unchecked",
        target.text,
        {True: "yes", False: "**no**", None: ""}[is_met(target, result)],
    )
    return f"| {' | '.join(cells)} |"


def notes(result: Result) -> Iterator[str]:
    yield from result.faults
    yield from (f"{name} is left out: {cause}" for name, cause in result.left_out.items())
    if (large := result.at_scale) and large.ours:
        ours = large.rows / large.ours.seconds
        for name, cost in result.peers.items():
            theirs = result.rows / cost.seconds
            yield (
                f"postcrunch does {ours:,.0f} posts a second on {_size(large.input_bytes)}, and "
                f"{name} {theirs:,.0f} on {_size(result.input_bytes)}: {ours / theirs:.1f}x"
            )


def as_json(name: str, target: Target, result: Result) -> dict[str, Any]:
    return asdict(result) | {
        "case": name,
        "ours": result.ours and result.ours._asdict(),
        "peers": {peer: cost._asdict() for peer, cost in result.peers.items()},
        "at_scale": result.at_scale and as_json(name, Target(), result.at_scale),
        "ratio": ratio_of(result),
        "target": target.text,
        "met": is_met(target, result),
    }
