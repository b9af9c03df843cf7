"""Python functions as graphs: tracing, `tf.function`, control flow and AutoGraph."""
