"""Every option is declared once, as a field of a dataclass:

    top: Annotated[int, Option("How many rows.", "N")] = 10

Its flag, keyword, API parameter, checks and line in the reference all follow from that.
"""
