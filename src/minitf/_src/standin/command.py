"""The command line, which is Python's own in small."""

import os
import runpy
import sys

from minitf._src.standin.alias import as_tensorflow

USAGE = """\
usage: python -m minitf script.py [argument ...]
       python -m minitf -m module [argument ...]

Runs the program with minitf in the place of TensorFlow."""


def main() -> None:
    match sys.argv[1:]:
        case ["-h" | "--help"]:
            print(USAGE)
        case ["-m", module, *arguments]:
            sys.argv[1:] = arguments
            as_tensorflow()
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [script, *arguments] if not script.startswith("-"):
            if not os.path.exists(script):
                sys.exit(f"minitf: there is no file {script!r}.")
            sys.argv[:] = [script, *arguments]
            if not sys.flags.safe_path:  # `-m` put the working folder where the script's belongs.
                sys.path[0] = os.path.dirname(os.path.realpath(script))
            as_tensorflow()
            runpy.run_path(script, run_name="__main__")
        case _:
            sys.exit(USAGE)
