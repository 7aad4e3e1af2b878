"""Sources at URLs, through obstore. Only a run that names one imports this."""

import importlib.util

from postcrunch.errors import InputError

if not importlib.util.find_spec("obstore"):
    raise InputError('reading a URL needs obstore: pip install "postcrunch[remote]"')
