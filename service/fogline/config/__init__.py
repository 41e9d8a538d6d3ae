"""Settings, for the service and its outputs."""
