"""Ops that slide a window over a signal, an image or a volume: patches, convolutions, pooling."""
