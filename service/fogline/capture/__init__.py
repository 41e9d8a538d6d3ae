"""Pictures from cameras of every kind, behind one protocol."""
