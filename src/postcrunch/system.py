"""What differs between Linux, macOS and Windows."""

import os


def is_job_of_shell(shell: int) -> bool:
    """Whether that process has a terminal session of its own, and this one is not in its group."""
    try:
        return os.getsid(shell) == shell != os.getpgrp()
    except OSError:
        return False
