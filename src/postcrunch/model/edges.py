"""The ways in which one account turns to another."""

from typing import Literal, get_args

Kind = Literal["follows", "likes", "mentions", "quotes", "replies", "reposts"]
KINDS: tuple[Kind, ...] = get_args(Kind)
