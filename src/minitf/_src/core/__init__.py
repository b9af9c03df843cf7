"""Dtypes, shapes, specs, nests and errors. Knows nothing of graphs."""
