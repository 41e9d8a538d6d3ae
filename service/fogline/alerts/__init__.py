"""Limits, statuses, events and fog banks. No I/O happens here, and the time is handed in."""
