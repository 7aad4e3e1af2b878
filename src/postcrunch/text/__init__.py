"""What a text holds: tags, mentions, links, tokens and topics."""
