"""Work on many strings at once, as spans of one buffer."""
