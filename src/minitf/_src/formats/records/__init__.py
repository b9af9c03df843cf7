"""TFRecord framing, and the protobuf messages that records hold."""
