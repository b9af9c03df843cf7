"""The devices that there are, which is one CPU, and the settings that programs make for them."""

from collections.abc import Sequence
from typing import NamedTuple, NoReturn


class PhysicalDevice(NamedTuple):
    """A processor."""

    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    """A processor, under the name that `tf.device` takes."""

    name: str
    device_type: str


_CPU = PhysicalDevice("/physical_device:CPU:0", "CPU")
# None of these can change a result, so they are only kept for their getters.
_threads = {"inter_op": 0, "intra_op": 0}
_switches = {"soft_placement": True, "tensor_float_32": True}


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The one CPU. There are never GPUs."""
    return [_CPU] if device_type in (None, "CPU") else []


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    """The one CPU."""
    return [LogicalDevice("/device:CPU:0", "CPU") for _ in list_physical_devices(device_type)]


def get_visible_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The one CPU."""
    return list_physical_devices(device_type)


def set_visible_devices(
    devices: PhysicalDevice | Sequence[PhysicalDevice], device_type: str | None = None
) -> None:
    """Hide the accelerators, of which there are none. The CPU stays: everything runs on it."""
    for device in [devices] if isinstance(devices, PhysicalDevice) else devices:
        if device != _CPU:
            raise ValueError(f"There is no device {device!r}: minitf has one CPU.")


def set_memory_growth(device: PhysicalDevice, enable: bool) -> NoReturn:
    """Only a GPU has this setting, so a loop over the GPUs never gets here."""
    raise ValueError(f"Memory growth is a setting of GPUs, and {device!r} is not one.")


def set_soft_device_placement(enabled: bool) -> None:
    """Accepted. Every op runs on the CPU, whichever device was asked for."""
    _switches["soft_placement"] = bool(enabled)


def get_soft_device_placement() -> bool:
    """What was last set."""
    return _switches["soft_placement"]


def enable_tensor_float_32_execution(enabled: bool) -> None:
    """Accepted. It is a setting of GPUs."""
    _switches["tensor_float_32"] = bool(enabled)


def tensor_float_32_execution_enabled() -> bool:
    """What was last set."""
    return _switches["tensor_float_32"]


def enable_op_determinism() -> None:
    """Accepted. Ops always give the same bits for the same inputs and seeds."""


def _set_threads(pool: str, num_threads: int) -> None:
    if num_threads < 0:
        raise ValueError(f"`num_threads` cannot be negative, but is {num_threads}.")
    _threads[pool] = num_threads


def set_inter_op_parallelism_threads(num_threads: int) -> None:
    """Accepted. There is no such pool: a function's ops run one after another."""
    _set_threads("inter_op", num_threads)


def set_intra_op_parallelism_threads(num_threads: int) -> None:
    """Accepted. There is no such pool: kernels use the cores that the process may run on."""
    _set_threads("intra_op", num_threads)


def get_inter_op_parallelism_threads() -> int:
    """What was last set, or 0."""
    return _threads["inter_op"]


def get_intra_op_parallelism_threads() -> int:
    """What was last set, or 0."""
    return _threads["intra_op"]
