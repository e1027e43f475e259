from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "deep", deadline=None, max_examples=1000, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
