"""`tf.data.Options`: settings that travel with a pipeline, and never change its elements."""

import dataclasses
import enum
from collections.abc import Mapping
from typing import Any

from minitf._src.data.dataset_op import DatasetOp, Passthrough, Traits
from minitf._src.runtime import switch
from minitf._src.runtime.tuning import MOST_ELEMENTS

_OPTIMIZE = "experimental_optimization.apply_default_optimizations"
_CHUNK_SIZE = "experimental_optimization.chunk_size"
_NATIVE = "experimental_optimization.native"
# Only those three do anything. The rest tune parts of TensorFlow that minitf does not have.
_NAMES = {
    "": "deterministic experimental_slack experimental_external_state_policy "
    "experimental_symbolic_checkpoint experimental_warm_start dataset_name framework_type",
    "autotune.": "enabled autotune_algorithm cpu_budget ram_budget initial_parallelism "
    "min_parallelism",
    "threading.": "private_threadpool_size max_intra_op_parallelism",
    "experimental_distribute.": "auto_shard_policy num_devices",
    "experimental_service.": "pinned",
    "experimental_optimization.": "apply_default_optimizations chunk_size filter_fusion "
    "filter_parallelization inject_prefetch map_and_batch_fusion map_and_filter_fusion map_fusion "
    "map_parallelization noop_elimination parallel_batch seq_interleave_prefetch "
    "shuffle_and_repeat_fusion native",
}
_OLD_NAMES = {"experimental_deterministic": "deterministic", "experimental_threading": "threading"}


class AutoShardPolicy(enum.IntEnum):
    OFF = -1
    AUTO = 0
    FILE = 1
    DATA = 2
    HINT = 3


class AutotuneAlgorithm(enum.IntEnum):
    DEFAULT = 0
    HILL_CLIMB = 1
    GRADIENT_DESCENT = 2
    MAX_PARALLELISM = 3
    STAGE_BASED = 4


class ExternalStatePolicy(enum.IntEnum):
    WARN = 0
    IGNORE = 1
    FAIL = 2


# Settings are saved with a pipeline, so these are kept as their numbers.
_ENUMS: dict[str, type[enum.IntEnum]] = {
    "autotune.autotune_algorithm": AutotuneAlgorithm,
    "experimental_distribute.auto_shard_policy": AutoShardPolicy,
    "experimental_external_state_policy": ExternalStatePolicy,
}


class Options:
    """Set attributes, then pass it to `Dataset.with_options`. One that is not set reads as None.

    `experimental_optimization.apply_default_optimizations = False` turns the optimizer off, and
    `experimental_optimization.chunk_size` limits how many elements a stage makes ahead of need.
    `experimental_optimization.native` has functions compiled at once, or, if False, never.
    """

    settings: Mapping[str, Any]  # Read-only in what `Dataset.options` returns.
    _group: str

    def __init__(self) -> None:
        vars(self).update(settings={}, _group="")

    def _key(self, name: str) -> str:
        name = _OLD_NAMES.get(name, name)
        if name not in _NAMES[self._group].split() and f"{self._group}{name}." not in _NAMES:
            raise AttributeError(f"minitf's tf.data.Options has no `{self._group}{name}`.")
        return self._group + name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        key = self._key(name)
        if f"{key}." in _NAMES:
            return options_from(self.settings, f"{key}.")
        value = self.settings.get(key)
        return _ENUMS[key](value) if key in _ENUMS and value is not None else value

    def __setattr__(self, name: str, value: Any) -> None:
        key = self._key(name)
        if not isinstance(self.settings, dict):
            raise ValueError("Changing `dataset.options()` has no effect: use with_options.")
        if f"{key}." in _NAMES:
            if not isinstance(value, Options) or value._group != f"{key}.":
                raise TypeError(f"`{key}` is a group of options: set its attributes.")
            self.settings.update(item for item in value.settings.items() if item[0].startswith(key))
            return
        if key == _CHUNK_SIZE and value is not None and (type(value) is not int or value < 1):
            raise ValueError(f"`chunk_size` must be a positive integer, not {value!r}.")
        self.settings[key] = value.value if isinstance(value, enum.Enum) else value
        if value is None:
            del self.settings[key]

    def merge(self, options: "Options") -> "Options":
        """New options with the settings of both. The argument's win."""
        return options_from({**self.settings, **options.settings})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Options) and self.settings == other.settings

    def __repr__(self) -> str:
        return f"Options({dict(self.settings)})"


def options_from(settings: Mapping[str, Any], group: str = "") -> Options:
    """A view of the settings, or of one group of them."""
    options = Options()
    vars(options).update(settings=settings, _group=group)
    return options


def ThreadingOptions() -> Options:
    """A group of settings to assign to `Options.threading`."""
    return options_from({}, "threading.")


def AutotuneOptions() -> Options:
    """A group of settings to assign to `Options.autotune`."""
    return options_from({}, "autotune.")


def DistributeOptions() -> Options:
    """A group of settings to assign to `Options.experimental_distribute`."""
    return options_from({}, "experimental_distribute.")


def OptimizationOptions() -> Options:
    """A group of settings to assign to `Options.experimental_optimization`."""
    return options_from({}, "experimental_optimization.")


def ServiceOptions() -> Options:
    """A group of settings to assign to `Options.experimental_service`."""
    return options_from({}, "experimental_service.")


class OptionsDataset(Passthrough):
    settings: dict[str, Any]

    def infer_traits(self) -> Traits:
        traits = super().infer_traits()
        return dataclasses.replace(traits, settings=traits.settings | self.settings)

    def skip(self, cursor: Any, count: int) -> Any:
        return cursor.source.skip(count)


class debug_mode:
    """While it is on, functions run eagerly and nothing is optimized or read ahead."""

    is_on = False


def enable_debug_mode() -> None:
    """From now on, call dataset functions as plain Python, one element at a time."""
    debug_mode.is_on = True


def wants_optimizing(dataset: DatasetOp) -> bool:
    return dataset.traits.settings.get(_OPTIMIZE, True) and not debug_mode.is_on


def native_mode(dataset: DatasetOp) -> str | None:
    """None leaves it to MINITF_NATIVE."""
    if (wanted := dataset.traits.settings.get(_NATIVE)) is not None:
        return switch.ALWAYS if wanted else switch.NEVER
    return None if wants_optimizing(dataset) else switch.NEVER


def chunk_size(dataset: DatasetOp) -> int:
    default = MOST_ELEMENTS if wants_optimizing(dataset) else 1
    return dataset.traits.settings.get(_CHUNK_SIZE, default)
