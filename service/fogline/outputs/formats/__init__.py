"""CAP, Atom, GeoJSON and CSV."""
