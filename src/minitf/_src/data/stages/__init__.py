"""The dataset ops, a file to a family. Each gives its specs, its length and its reading."""
