"""What older programs, and the first lines of most programs, ask of TensorFlow."""
