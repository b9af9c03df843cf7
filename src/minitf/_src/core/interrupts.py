"""Holding back Ctrl-C, and other signals that Python handles, until nothing would be lost."""

import _signal  # type: ignore[import-not-found]  # `signal` wraps it in slow enums.
import threading
from collections.abc import Callable
from typing import Any

_NAMES = ("SIGINT", "SIGTERM", "SIGALRM", "SIGVTALRM", "SIGHUP", "SIGUSR1", "SIGUSR2")
_SIGNALS = [getattr(_signal, name) for name in _NAMES if hasattr(_signal, name)]
_PATIENCE = 1.0  # Seconds. Then, or at a second signal, the handler runs wherever the work is.

waiting: dict[int, threading.Timer] = {}  # By signal: what will send it again.
_handlers: dict[int, Callable[[int, Any], Any]] = {}  # The program's own, while they are held.


class held:
    """A block in which handlers run only when `deliver` is called, and as it ends."""

    def __enter__(self) -> None:
        self.is_outermost = not _handlers and threading.current_thread() is threading.main_thread()
        if self.is_outermost:
            for number in _SIGNALS:
                if callable(_signal.getsignal(number)):
                    _handlers[number] = _signal.signal(number, _note)

    def __exit__(self, *_: object) -> None:
        if not self.is_outermost:
            return
        handlers = _handlers.copy()
        try:
            for number, handler in handlers.items():
                if _signal.getsignal(number) is _note:  # A callback may have set its own.
                    _signal.signal(number, handler)
        finally:
            _handlers.clear()
        deliver(handlers)


def _note(number: int, frame: Any) -> None:
    if number in waiting:
        waiting.pop(number).cancel()
        _handlers[number](number, frame)
    else:
        waiting[number] = timer = threading.Timer(_PATIENCE, _send_again, [number])
        timer.daemon = True
        timer.start()


def _send_again(number: int) -> None:
    if number in waiting:
        if hasattr(_signal, "pthread_kill"):  # Only this wakes a sleep or a blocked read.
            _signal.pthread_kill(threading.main_thread().ident, number)
        else:
            _signal.raise_signal(number)


def deliver(handlers: dict[int, Callable[[int, Any], Any]] = _handlers) -> None:
    """Run the handlers of the signals that have come. They may raise."""
    while waiting and threading.current_thread() is threading.main_thread():
        number, timer = waiting.popitem()
        timer.cancel()
        handlers[number](number, None)
