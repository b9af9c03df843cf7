"""Ops, tensors, graphs and named functions."""
