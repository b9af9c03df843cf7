import pytest


@pytest.fixture
def write(tmp_path):
    """Writes bytes to a file in the test's folder, and returns its name."""

    def write(data, name="data"):
        (tmp_path / name).write_bytes(data)
        return str(tmp_path / name)

    return write
