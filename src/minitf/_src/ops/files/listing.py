"""TensorFlow's older ways to ask what files there are."""

from minitf._src.graph.scope import init_scope
from minitf._src.ops.files.contents import matching_files
from minitf._src.ops.hints import FileNames
from minitf._src.ops.variables import Variable


def match_filenames_once(pattern: FileNames, name: str | None = None) -> Variable:
    """A Variable that holds the names that match now."""
    with init_scope():
        return Variable(matching_files(pattern), trainable=False, name=name)


def get_registered_schemes() -> list[str]:
    """The URI schemes that need no driver. fsspec serves the others."""
    return ["", "file"]
