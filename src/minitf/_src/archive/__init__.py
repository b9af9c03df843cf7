"""The one file format: a zip of JSON and `.npy`, which holds plain objects and never code."""

from minitf._src.archive import schema as schema
