"""Standing in for TensorFlow, for libraries that import it. None of this is under `minitf.*`."""
