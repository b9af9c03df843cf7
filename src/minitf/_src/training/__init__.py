"""From data to the steps of a training loop."""
