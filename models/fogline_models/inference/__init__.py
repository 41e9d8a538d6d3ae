"""Opens a bundle, runs its networks and fuses their answers."""
