"""Telling the demo's cameras from real ones, even in an event whose camera has been removed."""

SIMULATED_PREFIX = "simulated-"


def is_simulated(camera_id: str) -> bool:
    return camera_id.startswith(SIMULATED_PREFIX)
