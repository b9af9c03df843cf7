"""Switches of `tf.debugging` that change only what TensorFlow prints. minitf remembers them."""

_SETTINGS = {"filters_tracebacks": True, "logs_devices": False}


def enable_traceback_filtering() -> None:
    """Accepted. Tracebacks are always whole."""
    _SETTINGS["filters_tracebacks"] = True


def disable_traceback_filtering() -> None:
    """Accepted. Tracebacks are always whole."""
    _SETTINGS["filters_tracebacks"] = False


def is_traceback_filtering_enabled() -> bool:
    """What was last asked for."""
    return _SETTINGS["filters_tracebacks"]


def set_log_device_placement(enabled: bool) -> None:
    """Accepted. Every op runs on the CPU, and none is logged."""
    _SETTINGS["logs_devices"] = bool(enabled)


def get_log_device_placement() -> bool:
    """What was last asked for."""
    return _SETTINGS["logs_devices"]
