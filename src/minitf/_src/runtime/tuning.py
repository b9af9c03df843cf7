"""Every clock and threshold."""

MOST_BYTES = 32 * 2**20
BYTES_PER_OBJECT = 64
