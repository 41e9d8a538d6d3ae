"""Pure logic over readings. Nothing here does I/O or asks for the time."""
