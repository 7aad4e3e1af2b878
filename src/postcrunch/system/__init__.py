"""All that differs between Linux, macOS and Windows. Its two files have the same names in them.

Every run imports this, so it imports little. Two shortcuts are for Linux alone, and have plain ways
beside them: `sources/mapping.py` and `sources/system_calls.py`.
"""

import sys

if sys.platform == "win32":
    from postcrunch.system.windows import *  # noqa: F403
else:
    from postcrunch.system.posix import *  # noqa: F403
