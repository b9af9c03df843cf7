"""Ops on whole files, and `gfile`."""
