"""Pictures with known visibility: reading labels, making them from a sensor, splitting them. No torch."""
