"""`tf.map_fn` and `tf.vectorized_map`: one op that calls a function on each row of tensors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import columns, keys, nest
from minitf._src.core.arrays import Array, filler
from minitf._src.core.specs import BatchableSpec, TensorSpec, TypeSpec
from minitf._src.functions.autograph import converted
from minitf._src.functions.structure import as_value, as_values, rebuild
from minitf._src.functions.tracing import Trace, name_of
from minitf._src.graph.func_graph import KEY
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.op import Batched, Effect, Gradients, Op
from minitf._src.graph.scope import bad_value, executing_eagerly
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import broadcast_to, concat, shape, stack, stop_gradient
from minitf._src.ops.composite import RaggedTensor
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.math import reduce_sum
from minitf._src.runtime.native import flow, views
from minitf._src.runtime.native.values import Value
from minitf._src.runtime.rows import Results, by_halves, each_row, rows_of
from minitf._src.runtime.tuning import MOST_BYTES, Pace
from minitf._src.transforms.backprop import Wanted
from minitf._src.transforms.differentiate import ControlFlow, pullback
from minitf._src.transforms.vectorise import vectorise


@dataclass(frozen=True)
class MapDefun(ControlFlow):
    """Calls f on each row of the inputs marked in `batched`, vectorised if nobody could tell."""

    f: FunctionDef
    batched: Batched

    @property
    def functions(self) -> Sequence[FunctionDef]:
        return (self.f,)

    def infer(self, *inputs: Tensor) -> list[TensorSpec]:
        return [spec.stacked(inputs[0].shape[0]) for spec in self.f.output_specs]

    def kernel(self, *inputs: Array) -> list[Array]:
        counts = {len(x) for x, is_batched in zip(inputs, self.batched, strict=True) if is_batched}
        if len(counts) > 1:
            raise ValueError(f"The tensors to map over must have one length, not {sorted(counts)}.")
        if not (count := counts.pop()):
            return [filler(spec)[np.newaxis][:0] for spec in self.f.output_specs]
        done, parts, pace = 0, [], Pace()
        while done < count:
            results = self._on_first_rows(rows_of(inputs, self.batched, done, count), pace)
            parts.append(results.whole(results.done))
            done += results.done
        outputs = [columns.evened(columns.join(each)) for each in zip(*parts, strict=True)]
        if any(map(columns.is_uneven, outputs)):
            raise ValueError(
                "The function's results differ in shape. Pass a tf.RaggedTensorSpec as "
                "`fn_output_signature`."
            )
        return outputs

    def native(self, b: Any, *inputs: Value) -> list[Value]:
        count, results = (
            inputs[self.batched.index(True)].shape[0],
            [flow.Items(b) for _ in self.f.outputs],
        )
        b.require(count > 0)
        marked = [
            (b.shared(x.with_shape([count, *x.shape[1:]]) if own else x), own)
            for x, own in zip(inputs, self.batched, strict=True)
        ]
        for i in b.range(count):
            found = b.call(self.f, [views.picked(x, 0, i) if own else x for x, own in marked])
            for items, value in zip(results, found, strict=True):
                items.put(i, value)
        return [items.first(count) for items in results]

    def _on_first_rows(self, inputs: Sequence[Array], pace: Pace) -> Results:
        count = len(inputs[self.batched.index(True)])
        if self.f.effect > Effect.READS_STATE:
            return each_row(self.f.run, inputs, self.batched, count, pace, width=1)
        many = vectorise(self.f, self.batched)
        count = max(1, int(min(count, pace.most_rows, MOST_BYTES // many.bytes_per_row)))
        own = rows_of(inputs, self.batched, 0, count)
        return by_halves(many.columns, self.f.run, own, self.batched, count, pace)

    def backward(
        self, wanted: Wanted, dys: Gradients, outputs: Sequence[Tensor], inputs: Sequence[Tensor]
    ) -> Gradients:
        marked = list(zip(inputs, self.batched, strict=True))

        def one_row(rows: Any) -> Gradients:
            operands = [x if row is None else row for x, row in zip(inputs, rows[0], strict=True)]
            return pullback(self.f, operands, wanted, rows[1])

        given = [[x if is_batched else None for x, is_batched in marked], list(dys)]
        found = zip(map_rows(f"backward_{self.f.stem}", one_row, given), self.batched, strict=True)
        return [g if is_batched or g is None else reduce_sum(g, 0) for g, is_batched in found]


class RowKeys(Op):
    """A key for each row of a tensor."""

    def kernel(self, key: Array, rows: Array) -> Array:
        return keys.fold(key, np.arange(len(rows))[:, np.newaxis])

    def infer(self, key: Tensor, rows: Tensor) -> TensorSpec:
        return KEY.stacked(rows.shape[0])

    def native(self, b: Any, key: Value, rows: Value) -> Any:
        return keys.fold(key, b.arange(rows.shape[0])[:, None])


def map_rows(name: str, function: Callable[[Any], Any], elements: Any) -> Any:
    """Trace the function on one row of a nest of tensors, and apply it to all rows."""
    rows = nest.map_leaves(lambda x: None if x is None else x.spec.unstacked(), elements)
    with (trace := Trace(name, {"element": rows})) as (row,):
        traced = trace.finish(function(row))
    mapped, others = [x for x in nest.flatten(elements) if x is not None], traced.hidden_inputs()
    batched = [True] * len(mapped) + [False] * len(others)
    if traced.function.keyed:
        others[-1], batched[-1] = RowKeys()(others[-1], mapped[0]), True
    outputs = MapDefun(traced.function, tuple(batched)).apply(*mapped, *others)
    return rebuild(traced.signature.results, outputs)


def _map(function: Callable[[Any], Any], elems: Any, signature: Any, is_traced: bool) -> Any:
    """Rows of ragged and sparse tensors travel in boxes, in both directions."""
    whole, result_specs = as_values(elems), []
    if any(leaf.shape.rank == 0 for leaf in nest.flatten(whole)) or not nest.flatten(whole):
        raise ValueError("`elems` must be tensors with a first axis to map over.")

    def pack(wanted: Any, result: Any) -> Tensor:
        if wanted is None or isinstance(wanted, BatchableSpec):
            value = as_value(result)
        else:
            value = convert_to_tensor(result, getattr(wanted, "dtype", wanted))
        result_specs.append(spec := wanted if isinstance(wanted, TypeSpec) else value.spec)
        return spec.box(value) if isinstance(spec, BatchableSpec) else value

    def on_row(row: Any) -> Any:
        result = converted(function)(nest.map_leaves(_opened, whole, row))
        wanted = nest.map_leaves(lambda _: None, result) if signature is None else signature
        return nest.map_leaves(pack, wanted, result)

    boxed = nest.map_leaves(lambda x: x if isinstance(x, Tensor) else x.spec.split_boxes(x), whole)
    counts = {leaf.shape[0] for leaf in nest.flatten(boxed)}
    if len(counts - {None}) > 1:
        raise bad_value(f"The tensors to map over must have one length, not {counts}.")
    if is_traced or counts == {0}:
        results = map_rows(name_of(function), on_row, boxed)
    else:
        rows = [on_row(nest.map_leaves(lambda x, i=i: x[i], boxed)) for i in range(counts.pop())]
        results = nest.map_leaves(lambda *each: stack(each), *rows)
    specs = iter(result_specs)
    return nest.map_leaves(lambda column: _stacked(next(specs), column), results)


def _opened(whole: Any, row: Tensor) -> Any:
    return row if isinstance(whole, Tensor) else whole.spec.unstacked().unbox(row)


def _stacked(spec: TypeSpec, column: Tensor) -> Any:
    return spec.stack_boxes(column) if isinstance(spec, BatchableSpec) else column


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
    fn_output_signature: Any = None,
) -> Any:
    """The stacked results of `fn` on each row. Eagerly, `fn` runs as Python for each."""
    signature = dtype if fn_output_signature is None else fn_output_signature
    if signature is None and isinstance(elems, RaggedTensor):
        signature = elems.spec.unstacked()
    results = _map(fn, elems, signature, is_traced=not executing_eagerly())
    return results if back_prop or executing_eagerly() else nest.map_leaves(stop_gradient, results)


def vectorized_map(
    fn: Callable[[Any], Any], elems: Any, fallback_to_while_loop: bool = True, warn: bool = True
) -> Any:
    """`map_fn` that always traces `fn` and vectorises it. A tensor of one row serves every row."""
    whole = as_values(elems)
    longer = [x for x in nest.flatten(whole) if isinstance(x, Tensor) and x.shape[:1] != [1]]

    def repeated(x: Any) -> Any:
        if not longer or not isinstance(x, Tensor) or x.shape[:1] != [1]:
            return x
        return broadcast_to(x, concat([shape(longer[0])[:1], shape(x)[1:]], 0))

    return _map(fn, nest.map_leaves(repeated, whole), None, is_traced=True)
