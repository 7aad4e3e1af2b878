import os
import random as random_module

import pytest
from fuzzing import SEED
from hypothesis import HealthCheck, settings

from postcrunch.native import loading
from postcrunch.native.precompile import declared_kinds

pytest_plugins = ["browsers"]

settings.register_profile(
    "seeded",
    derandomize=SEED not in os.environ,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def kernels_are_called_as_annotated():
    """Otherwise the first run would compile a form that no later run loads."""
    load = loading._load

    def checked(function, kinds):
        if function.__module__.startswith("postcrunch."):
            assert kinds in declared_kinds(function), function.__name__
        return load(function, kinds)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loading, "_load", checked)
        yield


@pytest.fixture
def random(request):
    """For a property whose every example takes seconds. Each case of a test has its own seed."""
    return random_module.Random(request.node.name + os.environ.get(SEED, ""))
