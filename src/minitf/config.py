"""`tf.config`."""

from typing import NamedTuple

from minitf.core.missing import missing_names
from minitf.functions.function import functions_run_eagerly, run_functions_eagerly


class PhysicalDevice(NamedTuple):
    name: str
    device_type: str


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The one CPU. There are never GPUs."""
    return [PhysicalDevice("/physical_device:CPU:0", "CPU")] if device_type in (None, "CPU") else []


__all__ = ["functions_run_eagerly", "list_physical_devices", "run_functions_eagerly"]
__getattr__ = missing_names(__name__)
