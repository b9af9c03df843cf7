"""`ConcreteFunction`: a handle on one traced, named function."""

import contextlib
import inspect
import itertools
from collections.abc import Callable, Sequence
from typing import Any, Self

from minitf._src.core import nest
from minitf._src.core.dtypes import DType
from minitf._src.core.errors import FailedPreconditionError, WrongTensorError
from minitf._src.core.hints import DTypeLike
from minitf._src.core.missing import NamesMissingMethods
from minitf._src.core.specs import CompositeTensor, TensorSpec, TypeSpec
from minitf._src.functions import autograph
from minitf._src.functions.structure import (
    as_values,
    conform,
    described,
    flat_specs,
    rebuild,
    structure_of,
)
from minitf._src.functions.tracing import Signature, Trace, Traced, argument_names, frozen, name_of
from minitf._src.graph.call import PartitionedCall, as_graph
from minitf._src.graph.func_graph import FuncGraph
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.primitives import Placeholder
from minitf._src.graph.scope import scope
from minitf._src.graph.tensor import EagerTensor, Operand, SymbolicTensor, Tensor
from minitf._src.ops.hints import Nest
from minitf._src.ops.variables import Variable, variables_among


class ConcreteFunction(NamesMissingMethods):
    """Traces `function` on placeholders for the specs, and registers the result by name.

    A bare dtype means a scalar. The name lasts as long as this handle or any op that uses it.

    Args:
        function: A Python function of tensors.
        *specs: A spec, a dtype or a nest of them for each argument.

    >>> double = tf.ConcreteFunction(lambda x: x * 2, tf.int32)
    >>> int(double(tf.constant(4)))
    8
    """

    _traced: Traced | None
    _loaded_variables: Sequence[Variable] = ()  # Nothing else holds those of a loaded function.

    def __init__(self, function: Callable[..., Any], *specs: Nest[TypeSpec | DTypeLike]) -> None:
        structures = nest.map_leaves(_as_spec, specs)
        self._adopt(trace(function, structures))

    def _adopt(self, traced: Traced) -> Self:
        self._traced, self.name = traced, traced.function.name
        return self

    @classmethod
    def from_traced(cls, traced: Traced) -> Self:
        return cls.__new__(cls)._adopt(traced)

    @classmethod
    def from_graph(cls, graph: FuncGraph, inputs: Any, outputs: Any) -> Self:
        """Freeze a graph that was built by hand. `inputs` are its placeholders, in call order."""
        listed = list(inputs) if isinstance(inputs, list | tuple) else [inputs]
        flat = nest.flatten(listed)
        for tensor in flat:
            is_ours = isinstance(tensor, SymbolicTensor) and tensor.graph is graph
            if not (is_ours and isinstance(tensor.op.node.op, Placeholder)):
                raise ValueError(f"The input {tensor!r} is not a placeholder of {graph.name!r}.")
        if len({tensor.index for tensor in flat}) < len(flat):
            raise ValueError("`inputs` lists a placeholder twice.")
        names = (
            each.op.name if isinstance(each, SymbolicTensor) else f"args_{place}"
            for place, each in enumerate(listed)
        )
        arguments = dict(zip(names, structure_of(listed), strict=True))
        with graph.as_default():
            results = as_values(outputs)
        return cls.from_traced(frozen(graph, arguments, flat, results))

    @classmethod
    def from_function_def(cls, function: FunctionDef) -> Self:
        """A handle on a registered function. Without a Python signature, it takes flat tensors."""
        signature = function.derived.get("signature")
        if signature is None:
            specs = function.input_specs[: len(function.inputs) - function.keyed]
            results = function.output_specs
            arguments = {f"args_{place}": spec for place, spec in enumerate(specs)}
            signature = Signature(arguments, results[0] if len(results) == 1 else results, ())
        return cls.from_traced(Traced(function, signature))

    @property
    def traced(self) -> Traced:
        if self._traced is None:
            raise FailedPreconditionError(f"The function {self.name} has been disposed of.")
        return self._traced

    @property
    def function_def(self) -> FunctionDef:
        return self.traced.function

    @property
    def graph(self) -> FuncGraph:
        """A copy of the function's graph, to look at."""
        return as_graph(self.function_def)

    @property
    def inputs(self) -> list[SymbolicTensor]:
        """The placeholders for its arguments, and then for what it captured."""
        return self.graph.inputs

    @property
    def outputs(self) -> list[SymbolicTensor]:
        return self.graph.outputs

    @property
    def output_structure(self) -> Any:
        return self.traced.signature.results

    structured_outputs = output_structure

    @property
    def output_shapes(self) -> Any:
        return nest.map_leaves(lambda spec: getattr(spec, "shape", None), self.output_structure)

    @property
    def output_dtypes(self) -> Any:
        return nest.map_leaves(lambda spec: getattr(spec, "dtype", None), self.output_structure)

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The Variables that it uses."""
        return variables_among(self.captured_inputs)

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if variable.trainable)

    @property
    def structured_input_signature(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return tuple(self.traced.signature.arguments.values()), {}

    @property
    def function_type(self) -> inspect.Signature:
        """Its signature, in which the annotations are specs and fixed values."""
        signature, kind = self.traced.signature, inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters = [
            inspect.Parameter(name, kind, annotation=structure)
            for name, structure in signature.arguments.items()
        ]
        return inspect.Signature(parameters, return_annotation=signature.results)

    @property
    def captured_inputs(self) -> list[Tensor]:
        """The outside tensors and Variable handles that it uses: its trailing inputs."""
        return list(self.traced.signature.captured)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.call_flat(self.flat_arguments(args, kwargs))

    def flat_arguments(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Tensor]:
        """As it was traced, or else without what the trace has fixed, or else as flat tensors."""
        expected = self.traced.signature.arguments
        try:
            return self._matched(expected, args, kwargs)
        except TypeError:
            if all(isinstance(x, Operand | CompositeTensor) for x in nest.flatten([args, kwargs])):
                unfixed = {name: each for name, each in expected.items() if flat_specs(each)}
                flat = {
                    f"args_{place}": spec
                    for place, spec in enumerate(flat_specs([*expected.values()]))
                }
                for shorter in (unfixed, flat):
                    with contextlib.suppress(TypeError):
                        return self._matched(shorter, args, kwargs)
            raise

    def _matched(
        self, expected: dict[str, Any], args: Sequence[Any], kwargs: dict[str, Any]
    ) -> list[Tensor]:
        given = dict(zip(expected, args, strict=False))
        by_spec_name = {getattr(spec, "name", None): name for name, spec in expected.items()}
        kwargs = {k if k in expected else by_spec_name.get(k, k): v for k, v in kwargs.items()}
        if len(args) > len(expected) or not kwargs.keys() <= expected.keys() - given.keys():
            raise TypeError(
                f"{self.name} takes the arguments {[*expected]}, but got {len(args)} by position"
                + (f" and {[*kwargs]} by name." if kwargs else ".")
            )
        given |= kwargs
        tensors = (self._argument(name, structure, given) for name, structure in expected.items())
        return list(itertools.chain.from_iterable(tensors))

    def _argument(self, name: str, structure: Any, given: dict[str, Any]) -> list[Tensor]:
        what, tensors = f"The argument `{name}` of {self.name}", []
        if name not in given:
            if flat_specs(structure):
                raise TypeError(f"{what} is missing.")
            return []

        def take(leaf: Any, value: Any) -> None:
            if isinstance(leaf, TypeSpec):
                try:
                    tensors.extend(conform(value, leaf, what))
                except TypeError as error:
                    raise WrongTensorError(str(error)) from None
            elif value is not leaf and (isinstance(value, Tensor) or value != leaf):
                raise TypeError(f"{what} was fixed to {leaf!r} when it was traced, not {value!r}.")

        try:
            nest.map_leaves(take, structure, given[name])
        except ValueError as error:
            raise TypeError(f"{what}: {error}") from None
        return tensors

    def call_flat(self, tensors: Sequence[Tensor]) -> Any:
        """Call it on tensors that are known to fit."""
        traced = self.traced
        inputs = [*tensors, *traced.hidden_inputs()]
        outputs: Sequence[Tensor]
        if scope.graph is None and not scope.tapes:
            outputs = list(map(EagerTensor, traced.function.run([x.array for x in inputs])))
        else:
            outputs = PartitionedCall(traced.function).apply(*inputs)
        return rebuild(traced.signature.results, outputs)

    def pretty_printed_signature(self, verbose: bool = True) -> str:
        """Its arguments and results, on one line."""
        signature = self.traced.signature
        listed = (f"{name}: {described(each)}" for name, each in signature.arguments.items())
        return f"{self.function_def.stem}({', '.join(listed)}) -> {described(signature.results)}"

    def dispose(self) -> None:
        """Drop this handle's hold on the function. Ops that use it keep theirs."""
        self._traced = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.dispose()

    def __repr__(self) -> str:
        return f"<ConcreteFunction {self.name}{'' if self._traced else ', disposed of'}>"

    def __str__(self) -> str:
        """The listing of the function, and of each one that it names."""
        if self._traced is None:
            return repr(self)
        return "\n\n".join(map(str, self.function_def.reached()))


def trace(function: Callable[..., Any], structures: Sequence[Any]) -> Traced:
    """Trace a function of positional arguments, with AutoGraph."""
    named = dict(zip(argument_names(function), structures, strict=False))
    with (tracing := Trace(name_of(function), named)) as arguments:
        return tracing.finish(autograph.converted(function)(*arguments))


def _as_spec(leaf: Any) -> TypeSpec:
    if isinstance(leaf, DType):
        return TensorSpec((), leaf)
    if isinstance(leaf, Tensor):
        return leaf.spec
    if not isinstance(leaf, TypeSpec):
        raise TypeError(f"Expected a tf.TensorSpec or a dtype for each argument, not {leaf!r}.")
    return leaf
