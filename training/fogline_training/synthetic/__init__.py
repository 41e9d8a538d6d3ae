"""Scenes, fog and cameras, rendered with NumPy and OpenCV alone."""
