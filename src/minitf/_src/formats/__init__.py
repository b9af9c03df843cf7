"""Codecs and wire formats: bytes to arrays and back. Nothing here knows of tensors or ops."""
