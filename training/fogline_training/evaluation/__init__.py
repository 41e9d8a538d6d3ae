"""Scores a bundle as it is served. No torch."""
