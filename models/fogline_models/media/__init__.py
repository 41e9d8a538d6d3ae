"""Reads pictures, videos and tables."""
