"""Decoding the next block on another core, which Arrow can do without the GIL."""

import os
import threading
from collections.abc import Iterator
from typing import Any


class _Making(threading.Thread):
    """A thread for one item, so none is left waiting, to be shut down or to survive a fork."""

    def __init__(self, items: Iterator[Any]) -> None:
        super().__init__(daemon=False)  # A process must not exit while Arrow calls into Python.
        self._items, self._item = items, None
        self._error: BaseException | None = None
        self.start()

    def run(self) -> None:
        try:
            self._item = next(self._items, None)
        except BaseException as error:
            self._error = error

    def wait(self) -> None:
        if self is not threading.current_thread():  # The garbage collector runs on any.
            self.join()

    def result(self) -> Any:
        self.wait()
        if self._error is not None:
            raise self._error
        return self._item


def one_ahead(items: Iterator[Any]) -> Iterator[Any]:
    """The same items and errors. Whoever asks for a second finds each later one under way."""
    if (item := next(items, None)) is not None:
        yield item
        item = next(items, None)
    while item is not None:
        making = _Making(items)
        try:
            yield item
        finally:
            making.wait()
        item = making.result()


def _finish_all() -> None:
    for thread in threading.enumerate():
        if isinstance(thread, _Making) and thread.is_alive():
            thread.wait()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_finish_all)
