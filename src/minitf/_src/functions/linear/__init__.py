"""The `LinearOperator` classes: Modules that stand for matrices, and compute with them in full."""
