"""Local files: their names, their whole contents, and their bytes as a stream."""
