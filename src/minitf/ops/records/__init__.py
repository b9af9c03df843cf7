"""Binary records: TFRecord framing, Examples, serialized tensors and raw bytes."""
