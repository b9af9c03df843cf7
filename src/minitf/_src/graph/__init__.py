"""Ops, tensors, graphs, named functions and the interpreter that runs them."""
