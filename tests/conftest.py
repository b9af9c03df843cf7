"""Cases that take the `tf` fixture also run on TensorFlow: `pytest --target tensorflow`."""

import importlib
import os
from pathlib import Path

import pytest

import minitf

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# oneDNN's kernels vary with the processor, and some give an empty convolution the wrong shape.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
collect_ignore = ["releases"]  # It needs the git history: see `make test-release`.


def pytest_addoption(parser):
    parser.addoption("--target", default="minitf", choices=["minitf", "tensorflow"])


def pytest_configure(config):
    config.addinivalue_line("markers", "beyond: minitf must pass; TensorFlow does not")
    config.addinivalue_line("markers", "own_api: uses what minitf adds to TensorFlow's API")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--target") == "tensorflow":
        items[:] = [
            item
            for item in items
            if "tf" in item.fixturenames and not item.get_closest_marker("own_api")
        ]
        for item in items:
            if item.get_closest_marker("beyond"):
                item.add_marker(pytest.mark.xfail(strict=True, reason="beyond TensorFlow"))


@pytest.fixture(scope="session")
def tf(request):
    return importlib.import_module(request.config.getoption("--target"))


@pytest.fixture(scope="session", autouse=True)
def subprocesses_import_this_checkout():
    source = Path(__file__).parents[1] / "src"
    os.environ["PYTHONPATH"] = os.pathsep.join(
        [str(source), *filter(None, [os.getenv("PYTHONPATH")])]
    )


@pytest.fixture(autouse=True)
def no_global_seed_is_left_over():
    minitf.random.set_seed(None)
