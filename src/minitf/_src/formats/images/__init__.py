"""Image files to arrays and back, a file for each format. Nothing here knows of tensors."""
