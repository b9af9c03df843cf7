"""The one file format: a zip of JSON and `.npy`, which holds plain objects and never code."""
