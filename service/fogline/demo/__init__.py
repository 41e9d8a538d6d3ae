"""A simulated corridor, run through the real service."""
