"""What many tests use."""

import numpy as np


def plain(value):
    """An element as Python's lists and numbers, within its own tuples and dicts."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    if hasattr(value, "to_list"):
        return value.to_list()
    return value if isinstance(value, bytes) else np.asarray(value).tolist()


def values(dataset):
    return [plain(element) for element in dataset.as_numpy_iterator()]
