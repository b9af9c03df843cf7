"""The Dataset methods that read elements out, or tell of the pipeline."""

from __future__ import annotations

from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from minitf._src.archive.fingerprint import Fingerprint
from minitf._src.core import dtypes, nest
from minitf._src.data.api.base import DatasetBase
from minitf._src.data.api.iterators import DatasetToSingleElement
from minitf._src.data.bounds import INFINITE, UNKNOWN, Bounds
from minitf._src.data.optimizer.driver import optimize
from minitf._src.data.optimizer.explain import explain
from minitf._src.data.options import Options, options_from
from minitf._src.data.reading.counting import counted
from minitf._src.data.variants import Handle, pipeline_graph
from minitf._src.functions.structure import flat_specs, rebuild
from minitf._src.graph.func_graph import FuncGraph
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import constant

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset


class InspectionMethods(DatasetBase):
    def get_single_element(self, name: str | None = None) -> Any:
        """The dataset's only element.

        Args:
            name: Has no effect.

        >>> tf.data.Dataset.range(3).batch(3).get_single_element().numpy().tolist()
        [0, 1, 2]
        """
        op = DatasetToSingleElement(flat_specs(self._structure))
        return rebuild(self._structure, op.apply(self.variant_tensor))

    def num_examples(self, exact: bool = False) -> Tensor:
        """The rows in all batches, short ones included, or the cardinality if not batched.

        Args:
            exact: Whether to count them by reading, if there is no other way to know.

        >>> ds = tf.data.Dataset.range(10).batch(4)
        >>> len(ds), int(ds.num_examples())
        (3, 10)
        """
        stage = counted(self._stage) if exact else self._stage
        length = stage.bounds.cardinality
        if stage.batch_sizes is None or length in (0, INFINITE):
            return constant(length, dtypes.int64)
        if (total := stage.batch_sizes.total(stage.bounds.length)) is not None:
            return constant(Bounds.exactly(total).cardinality, dtypes.int64)
        if not exact:
            return constant(UNKNOWN, dtypes.int64)
        return self._dataset.map(_first_batched_leaf).unbatch().cardinality(exact=True)

    def options(self) -> Options:
        """The options that have been set anywhere in the pipeline.

        >>> options = tf.data.Options()
        >>> options.deterministic = True
        >>> tf.data.Dataset.range(3).with_options(options).batch(2).options().deterministic
        True
        """
        return options_from(MappingProxyType(self._handle.stage.traits.settings))

    def fingerprint(self) -> Tensor:
        """A uint64 that is the same for pipelines that were built alike.

        >>> bool(tf.data.Dataset.range(3).fingerprint() == tf.data.Dataset.range(4).fingerprint())
        False
        """
        return constant(int(Fingerprint(self._stage, with_state=True).text[:16], 16), dtypes.uint64)

    @property
    def graph(self) -> FuncGraph:
        """The ops that build the pipeline."""
        return pipeline_graph(self._stage)

    def optimize(self) -> Dataset:
        """The pipeline as it will run. Iterating does this anyway: it is here to be looked at.

        >>> ds = tf.data.Dataset.range(3).map(lambda x: x + 1).map(lambda x: x * 2)
        >>> len(ds.graph.nodes), len(ds.optimize().graph.nodes)
        (3, 2)
        """
        return self.full_class(Handle.of(optimize(self._stage)), self._structure)

    def explain(self) -> str:
        """The stages before and after optimizing, and what was not vectorised, and why.

        >>> "vectorised" in tf.data.Dataset.range(3).map(lambda x: x + 1).explain()
        True
        """
        return explain(self._stage)


def _first_batched_leaf(*element: Any) -> Any:
    return next(leaf for leaf in nest.flatten(element) if leaf is not None and leaf.shape.rank != 0)
