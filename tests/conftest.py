import os

from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize="POSTCRUNCH_FUZZ" not in os.environ,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
