from typing import Any


def report_page(*_: Any) -> str:
    return ""
