"""What a text holds: tags, mentions, links, tokens and topics."""


def tag_tokens(texts: list[list[str]]) -> list[list[str]]:
    """The Universal Dependencies part of speech (UPOS) of each token, in the same shape.

    >>> tag_tokens([["Your", "software", "is", "awesome"]])
    [['PRON', 'NOUN', 'AUX', 'ADJ']]
    """
    from postcrunch.text import tagger, tokens

    given = tokens.from_lists(texts)
    return tagger.name_tags(given, tagger.tag(given).tags)
