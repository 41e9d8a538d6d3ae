"""A picture in, a Reading out."""
