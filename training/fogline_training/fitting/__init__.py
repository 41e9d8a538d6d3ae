"""Trains the networks: datasets, losses, schedules and checkpoints."""
