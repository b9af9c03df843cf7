"""Files: their names, and their bytes as a stream."""
