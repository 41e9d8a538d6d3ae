"""Child processes, signals, logs, the clock, counters and errors."""
