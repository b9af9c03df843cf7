"""Memory is lent again only when nothing can see it."""

import numpy as np

from minitf._src.runtime import memory

BYTES = np.dtype(np.uint8)


def test_a_block_is_reused_only_after_its_last_view_is_gone():
    first = memory.empty([3, 2**20], BYTES)
    address, view = first.ctypes.data, memoryview(first[1].T)
    del first
    second = memory.empty([3, 2**20], BYTES)
    assert second.ctypes.data != address
    del view
    assert memory.empty([3, 2**20], BYTES).ctypes.data == address
