"""The errors a user can cause. Each message names the cause and, where there is one, the fix."""

NOT_UTF8 = "not UTF-8 text: name the right encoding, as in --encoding cp1252"


class PostcrunchError(Exception):
    """A run that failed."""

    exit_code = 1


class Abandoned(PostcrunchError):
    """Nobody waits for the answer any more."""


class LimitError(PostcrunchError):
    """A question that takes longer, or has more rows, than is allowed."""


class InputError(PostcrunchError):
    """Bad usage, or input that cannot be used at all."""

    exit_code = 2
