"""Pipelines: stages, the cursors that read them, the optimizer, and `Dataset` as their facade."""
