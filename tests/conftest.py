import os
import random as random_module

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize="POSTCRUNCH_FUZZ" not in os.environ,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def random(request):
    """For a property whose every example takes seconds. Each case of a test has its own seed."""
    return random_module.Random(None if "POSTCRUNCH_FUZZ" in os.environ else request.node.name)
