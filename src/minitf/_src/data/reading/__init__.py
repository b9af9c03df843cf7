"""One pass over a pipeline: cursors, the chunks between them, and the elements that come out."""
