"""Datasets that read files: their stages, and the classes and functions that build them."""
