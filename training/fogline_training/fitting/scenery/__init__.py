"""Clear scenes with depth, from real stills and from the procedural generator, kept on disk."""
