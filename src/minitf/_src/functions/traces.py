"""The traces of one `tf.function`, filed so that finding one takes no longer as they grow."""

import threading
from collections.abc import Hashable
from typing import Any

from minitf._src.core import nest
from minitf._src.core.specs import TensorSpec, TypeSpec
from minitf._src.functions.cache_keys import cache_key, widened
from minitf._src.functions.concrete import ConcreteFunction


class Traces:
    """Those of one function, or of one instance's method."""

    def __init__(self) -> None:
        self.by_call: dict[Hashable, ConcreteFunction] = {}
        self.made: list[ConcreteFunction] = []
        self.count = self.in_a_row = 0
        self.has_warned = False
        self.lock = threading.RLock()
        self._by_signature: dict[Hashable, ConcreteFunction] = {}
        self._by_family: dict[Hashable, list[ConcreteFunction]] = {}
        self._general: dict[Hashable, list[ConcreteFunction]] = {}  # Those that fit many shapes.

    def __reduce__(self) -> Any:
        """A copy starts empty, because these traces hold the original's Variables."""
        return Traces, ()

    def add(self, call: Hashable, concrete: ConcreteFunction) -> None:
        structures = concrete.traced.signature.arguments
        family = _family(structures)
        self.made.append(concrete)
        self.by_call[call] = self._by_signature[cache_key(structures)] = concrete
        self._by_family.setdefault(family, []).append(concrete)
        if any(map(_is_general, nest.flatten(structures))):
            self._general.setdefault(family, []).append(concrete)

    def covering(self, structures: dict[str, Any], is_exact: bool) -> ConcreteFunction | None:
        """The most specific of the traces that accept these arguments."""
        best = self._by_signature.get(cache_key(structures))
        if best is not None or is_exact:
            return best
        for concrete in self._general.get(_family(structures), ()):
            traced = concrete.traced.signature.arguments
            if _covers(traced, structures):
                if best is None or _covers(best.traced.signature.arguments, traced):
                    best = concrete
        return best

    def generalised(self, structures: dict[str, Any]) -> dict[str, Any]:
        """The arguments with only those sizes that all similar traces agree on."""
        for concrete in self._by_family.get(_family(structures), ()):
            structures = widened(concrete.traced.signature.arguments, structures) or structures
        return structures


def _family(structures: dict[str, Any]) -> Hashable:
    """The same for arguments that differ only in their specs."""
    leaves = nest.flatten(structures)
    fixed = (None if isinstance(leaf, TypeSpec) else cache_key(leaf) for leaf in leaves)
    return nest.outline(structures), *fixed


def _is_general(leaf: Any) -> bool:
    if isinstance(leaf, TensorSpec):
        return not leaf.shape.is_fully_defined()
    return isinstance(leaf, TypeSpec)


def _covers(traced: Any, given: Any) -> bool:
    both = widened(traced, given)
    return both is not None and cache_key(both) == cache_key(traced)
