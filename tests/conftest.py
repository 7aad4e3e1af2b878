import os
import random as random_module

import pytest
from fuzzing import SEED
from hypothesis import HealthCheck, settings

import postcrunch
from postcrunch.native import cache, loading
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


@pytest.fixture(autouse=True, scope="session")
def compiling_is_not_announced():
    """Or the first test to miss a kernel would find one warning more than the others."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cache, "_announce", lambda: None)
        yield


@pytest.fixture
def opened(tmp_path):
    """Gives the dataset of a file that has some bytes, and is called `input`."""

    def opened(data, **options):
        (tmp_path / "input").write_bytes(data)
        return postcrunch.open(tmp_path / "input", **options)

    return opened


@pytest.fixture
def random(request):
    """Each case of a test has its own seed, so a parameter `seed` alone makes more cases."""
    return random_module.Random(request.node.name + os.environ.get(SEED, ""))
