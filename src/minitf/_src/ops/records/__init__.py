"""Ops that parse records: Examples, CSV, serialized tensors and raw bytes."""
