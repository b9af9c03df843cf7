"""Function in, function out. These know the `Op` interface, and no particular op."""
