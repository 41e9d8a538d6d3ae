"""What each camera's past adds to a frame: its known views, their clear references, and smoothing."""
