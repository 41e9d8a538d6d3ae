"""Pictures in, a model bundle out."""
