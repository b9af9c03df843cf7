"""A pipeline in, and a faster one out that no program can tell from it."""
