"""Reads what users hand in: pictures, videos and tables."""
