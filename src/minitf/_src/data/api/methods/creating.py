"""The Dataset methods that start a pipeline."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from minitf._src.core import dtypes, nest
from minitf._src.core.hints import DTypeLike, ShapeLike
from minitf._src.core.specs import BatchableSpec, TensorSpec, TypeSpec
from minitf._src.data.api.base import DatasetBase, Function, Name
from minitf._src.data.api.elements import as_element, map_specs
from minitf._src.data.api.methods.arguments import seeding_arguments, unstacked
from minitf._src.data.api.sources import from_arrow, from_parquet, from_source, with_maps_in_place
from minitf._src.data.bounds import UNKNOWN
from minitf._src.data.stages import sources
from minitf._src.data.stages.generator import GeneratorDataset
from minitf._src.data.variants import integer
from minitf._src.functions.structure import flat_specs, flat_tensors, structure_of
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.files.contents import MatchingFiles
from minitf._src.ops.files.names import as_names
from minitf._src.ops.hints import FileNames, IntLike, Nest, SpecNest, TensorNest

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset


class SourceMethods(DatasetBase):
    @staticmethod
    def range(*args: IntLike, output_type: DTypeLike = dtypes.int64, name: Name = None) -> Dataset:
        """The integers of Python's `range`.

        Args:
            *args: `stop`, or `start, stop`, or `start, stop, step`.
            output_type: The elements' dtype.
            name: Has no effect.

        >>> [int(x) for x in tf.data.Dataset.range(2, 10, 3)]
        [2, 5, 8]
        """
        if not 1 <= len(args) <= 3:
            raise ValueError(f"Dataset.range takes 1, 2 or 3 arguments, not {len(args)}.")
        start, stop, step = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
        spec = TensorSpec((), output_type)
        return DatasetBase.from_op(
            sources.RangeDataset,
            spec,
            start_value=integer(start, "start"),
            stop=integer(stop, "stop"),
            step=integer(step, "step"),
            dtype=spec.dtype,
        )

    @staticmethod
    def counter(
        start: IntLike | float = 0,
        step: IntLike | float = 1,
        dtype: DTypeLike = dtypes.int64,
        name: Name = None,
    ) -> Dataset:
        """Counts for ever.

        Args:
            start: The first element.
            step: What is added to get each next one.
            dtype: The elements' dtype.
            name: Has no effect.

        >>> [int(x) for x in tf.data.Dataset.counter(10, -2).take(3)]
        [10, 8, 6]
        """
        spec = TensorSpec((), dtype)
        if spec.dtype.is_floating:
            return SourceMethods.counter().map(
                lambda index: cast(start, dtype) + cast(index, dtype) * cast(step, dtype)
            )
        first, stride = integer(start, "start"), integer(step, "step")
        return DatasetBase.from_op(
            sources.CounterDataset, spec, start_value=first, step=stride, dtype=spec.dtype
        )

    @staticmethod
    def random(
        seed: IntLike | None = None,
        rerandomize_each_iteration: bool | None = None,
        name: Name = None,
    ) -> Dataset:
        """Endless random integers below 2**32.

        Args:
            seed: Makes the numbers repeatable.
            rerandomize_each_iteration: Whether each pass draws other numbers.
            name: Has no effect.

        >>> ds = tf.data.Dataset.random(seed=1).take(3)
        >>> [int(x) for x in ds] == [int(x) for x in ds]
        True
        """
        seeding = seeding_arguments(seed, rerandomize_each_iteration)
        return DatasetBase.from_op(sources.RandomDataset, TensorSpec((), dtypes.int64), **seeding)

    @staticmethod
    def from_tensors(tensors: TensorNest, name: Name = None) -> Dataset:
        """One element.

        Args:
            tensors: The element, whole: a tensor, or a tuple or dict of them.
            name: Has no effect.

        >>> [x.numpy().tolist() for x in tf.data.Dataset.from_tensors([1, 2, 3])]
        [[1, 2, 3]]
        """
        element = as_element(tensors)
        components = tuple(flat_tensors(element))
        return DatasetBase.from_op(
            sources.TensorDataset, structure_of(element), components=components
        )

    @staticmethod
    def from_tensor_slices(tensors: TensorNest, name: Name = None) -> Dataset:
        """An element for each index along the first axis, which all the tensors must share.

        Args:
            tensors: A tensor, or a tuple or dict of them. A list counts as one tensor.
            name: Has no effect.

        >>> ds = tf.data.Dataset.from_tensor_slices(([[1, 2], [3, 4]], [0, 1]))
        >>> [(x.numpy().tolist(), int(label)) for x, label in ds]
        [([1, 2], 0), ([3, 4], 1)]
        """
        whole = as_element(with_maps_in_place(tensors))
        structure = structure_of(whole)
        boxed = map_specs(_split_into_boxes, structure, whole)
        if any(spec.shape.rank == 0 for spec in flat_specs(structure_of(boxed))):
            raise ValueError(
                "A scalar cannot be sliced. A tuple is a structure of tensors: to make one tensor "
                "of several values, put them in a list."
            )
        slices = DatasetBase.from_op(
            sources.TensorSliceDataset,
            unstacked(structure_of(boxed)),
            components=tuple(flat_tensors(boxed)),
        )
        return slices._on_batchables(unstacked(structure), "unbox")

    @staticmethod
    def from_generator(
        generator: Function,
        output_types: Nest[DTypeLike] | None = None,
        output_shapes: Nest[ShapeLike] | None = None,
        args: Sequence[Any] | None = None,
        output_signature: SpecNest | None = None,
        name: Name = None,
    ) -> Dataset:
        """What `generator(*args)` yields. It is called again for each pass.

        Args:
            generator: A function that returns an iterable.
            output_types: The elements' dtypes, if there is no `output_signature`.
            output_shapes: The shapes that go with `output_types`.
            args: Tensors, which the function receives as NumPy values.
            output_signature: A spec for each tensor of an element. Each element is checked against
                it.
            name: Has no effect.

        >>> spec = tf.TensorSpec([None], tf.int32)
        >>> ds = tf.data.Dataset.from_generator(lambda: [[1], [2, 3]], output_signature=spec)
        >>> [x.numpy().tolist() for x in ds]
        [[1], [2, 3]]
        """
        if not callable(generator):
            raise TypeError("`generator` must be a function that returns an iterable.")
        structure = _generator_signature(output_signature, output_types, output_shapes)
        tensors = tuple(map(convert_to_tensor, () if args is None else args))
        return DatasetBase.from_op(
            GeneratorDataset, structure, generator=generator, args=tensors, signature=structure
        )

    from_source = staticmethod(from_source)
    from_parquet, from_arrow = staticmethod(from_parquet), staticmethod(from_arrow)

    @staticmethod
    def list_files(
        file_pattern: FileNames,
        shuffle: bool | None = None,
        seed: IntLike | None = None,
        name: Name = None,
    ) -> Dataset:
        """The names that match any pattern, shuffled for each pass unless `shuffle=False`.

        Args:
            file_pattern: A glob pattern or a list of them. It is an error if nothing matches.
            shuffle: False gives the names in sorted order.
            seed: Makes the order repeatable.
            name: Has no effect.

        >>> for name in ["b.txt", "a.txt", "c.csv"]:
        ...     tf.io.write_file(name, "")
        >>> [name.numpy()[-5:] for name in tf.data.Dataset.list_files("*.txt", shuffle=False)]
        [b'a.txt', b'b.txt']
        """
        names = MatchingFiles(must_match=True)(as_names(file_pattern, "file_pattern"))
        dataset = SourceMethods.from_tensor_slices(names)
        return dataset.shuffle(UNKNOWN, seed) if shuffle is None or shuffle else dataset


def _split_into_boxes(spec: TypeSpec, value: Any) -> Any:
    return spec.split_boxes(value) if isinstance(spec, BatchableSpec) else value


def _generator_signature(signature: Any, types: Any, shapes: Any) -> Any:
    if (signature is None) == (types is None) or (signature is not None and shapes is not None):
        raise TypeError("from_generator needs `output_signature`, or else `output_types`.")
    if signature is None:
        types = tuple(types) if isinstance(types, list) else types
        shapes = nest.map_leaves(lambda _: None, types) if shapes is None else shapes
        return nest.map_leaves(lambda dtype, shape: TensorSpec(shape, dtype), types, shapes)
    if not all(isinstance(leaf, TypeSpec) for leaf in nest.flatten(signature)):
        raise TypeError(f"`output_signature` must hold only specs, but is {signature!r}.")
    return signature
