"""What methods of several topics do with their arguments."""

from __future__ import annotations

from typing import Any

from minitf._src.data.api.elements import map_specs
from minitf._src.data.variants import integer
from minitf._src.ops.seeds import global_salt, stage_key


def seeding_arguments(seed: Any, each_iteration: bool | None) -> dict[str, Any]:
    arguments = {"key": stage_key(), "each_iteration": bool(each_iteration)}
    if seed is None:
        return arguments
    return dict(arguments, seed=integer(seed, "seed"), has_seed=True, global_salt=global_salt())


def unstacked(structure: Any) -> Any:
    return map_specs(lambda spec: spec.unstacked(), structure)
