"""What users call: `Dataset`, its readers and its iterators."""
