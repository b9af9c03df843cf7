"""Cases that take the `tf` fixture also run on TensorFlow: `pytest --target tensorflow`."""

import importlib
import os

import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


def pytest_addoption(parser):
    parser.addoption("--target", default="minitf", choices=["minitf", "tensorflow"])


def pytest_configure(config):
    config.addinivalue_line("markers", "beyond: minitf must pass; TensorFlow does not")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--target") == "tensorflow":
        items[:] = [item for item in items if "tf" in item.fixturenames]
        for item in items:
            if item.get_closest_marker("beyond"):
                item.add_marker(pytest.mark.xfail(strict=True, reason="beyond TensorFlow"))


@pytest.fixture(scope="session")
def tf(request):
    return importlib.import_module(request.config.getoption("--target"))
