"""The two papers' networks, as one family that a recipe picks from."""
