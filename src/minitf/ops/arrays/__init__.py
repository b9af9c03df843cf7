"""Ops that make, reshape, slice and join arrays. `__all__` lists the top-level `tf.*` names."""

__all__: list[str] = []
