"""Trained networks in, a checked bundle out."""
