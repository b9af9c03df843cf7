"""`tf.function`: traces a Python function once for each kind of call, and runs the trace."""

import copy
import functools
import inspect
import types
import warnings
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from minitf._src.core import nest
from minitf._src.core.missing import NamesMissingMethods, refuse_arguments
from minitf._src.core.specs import TypeSpec
from minitf._src.functions.autograph import converted
from minitf._src.functions.cache_keys import Whole, as_argument, cache_key, kept_whole
from minitf._src.functions.concrete import ConcreteFunction
from minitf._src.functions.structure import conform, described, flat_tensors, rebuild, structure_of
from minitf._src.functions.traces import Traces
from minitf._src.functions.tracing import Trace, name_of
from minitf._src.graph.tensor import EagerTensor, SymbolicTensor

_RETRACES = 5  # Calls in a row that each need a trace, before a warning.
_ONLY_AT_FIRST = (
    "A tf.function may create Variables only on its first call, and only once. Create it outside "
    "the function, or guard it with `if self.v is None`."
)
_runs_eagerly = False


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Make every tf.function run as plain Python, for debugging, or stop doing so."""
    global _runs_eagerly
    _runs_eagerly = bool(run_eagerly)


def functions_run_eagerly() -> bool:
    """Whether `run_functions_eagerly` is on."""
    return _runs_eagerly


class Function(NamesMissingMethods):
    """What `tf.function` returns."""

    def __init__(
        self,
        python_function: Callable[..., Any],
        input_signature: Sequence[Any] | None,
        autograph: bool,
        reduce_retracing: bool,
        jit_compile: bool = False,
    ) -> None:
        functools.update_wrapper(self, python_function, updated=())
        are_specs = all(isinstance(x, TypeSpec) for x in nest.flatten(input_signature or ()))
        if not (are_specs and isinstance(input_signature, list | tuple | None)):
            raise TypeError("`input_signature` must be a list or tuple of specs, or nests of them.")
        self.input_signature = None if input_signature is None else tuple(input_signature)
        self.python_function = python_function
        self._autograph, self._reduce_retracing = autograph, reduce_retracing
        self._jit_compile = jit_compile
        self._use_signature(inspect.signature(python_function))
        self._traces = Traces()
        self._methods: dict[int, Function] = {}  # By instance, which they must not keep alive.

    def _use_signature(self, signature: inspect.Signature) -> None:
        self._signature = signature
        kinds = [parameter.kind for parameter in signature.parameters.values()]
        is_plain = all(kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD for kind in kinds)
        self._arity = len(kinds) if is_plain else None

    def __get__(self, instance: Any, owner: type | None = None) -> "Function":
        if instance is None:
            return self
        bound = types.MethodType(self.python_function, instance)
        if id(instance) not in self._methods:
            method = copy.copy(self)
            method._traces = Traces()
            method._use_signature(inspect.signature(bound))
            self._methods[id(instance)] = method
            weakref.finalize(instance, self._methods.pop, id(instance), None)
        method = object.__new__(Function)
        method.__dict__ = self._methods[id(instance)].__dict__ | {"python_function": bound}
        return method

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if _runs_eagerly:
            return self.python_function(*args, **kwargs)
        traces = self._traces
        if len(args) == self._arity and not kwargs and set(map(type, args)) <= {EagerTensor}:
            if (concrete := traces.by_call.get(tuple(map(cache_key, args)))) is not None:
                traces.in_a_row = 0
                return concrete.call_flat(args)
        arguments = self._arguments(args, kwargs)
        return self._concrete(arguments).call_flat(flat_tensors(list(arguments.values())))

    def get_concrete_function(self, *args: object, **kwargs: object) -> ConcreteFunction:
        """The trace for these arguments, each of which may be a spec.

        Args:
            *args: The function's arguments. With an `input_signature`, none are needed.
            **kwargs: Those that go by keyword.

        >>> double = tf.function(lambda x: x * 2).get_concrete_function(tf.TensorSpec([None]))
        >>> double(tf.ones([2])).numpy().tolist()
        [2.0, 2.0]
        """
        if self.input_signature is not None and not args and not kwargs:
            args = self.input_signature
        return self._concrete(self._arguments(args, kwargs), is_exact=True)

    def _arguments(self, args: Any, kwargs: Any) -> dict[str, Any]:
        """Every argument by name. Those that `*args` and `**kwargs` gather get names too."""
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        named: list[tuple[str, Any]] = []
        for name, value in bound.arguments.items():
            kind = self._signature.parameters[name].kind
            if kind is inspect.Parameter.VAR_POSITIONAL:
                named += [(f"{name}_{place}", item) for place, item in enumerate(value)]
            elif kind is inspect.Parameter.VAR_KEYWORD:
                named += sorted(value.items())
            else:
                named.append((name, value))
        arguments = {name: kept_whole(value) for name, value in named}
        if len(arguments) < len(named):
            raise ValueError(
                f"Two arguments of {self._name} get one name: {[n for n, _ in named]}."
            )
        if len(self.input_signature or ()) > len(arguments):
            raise TypeError(f"`input_signature` has more specs than {self._name} has arguments.")
        for name, specs in zip(arguments, self.input_signature or (), strict=False):
            what = f"The argument `{name}` of {self._name}"
            fit = functools.partial(_fitted, what)
            try:
                arguments[name] = nest.map_leaves(fit, specs, arguments[name])
            except ValueError as error:
                raise TypeError(f"{what}: {error}") from None
        return {name: nest.map_leaves(as_argument, value) for name, value in arguments.items()}

    @property
    def _name(self) -> str:
        return name_of(self.python_function)

    def _concrete(self, arguments: dict[str, Any], is_exact: bool = False) -> ConcreteFunction:
        traces, key = self._traces, tuple(map(cache_key, arguments.values()))
        key = key if self._arity is not None else (*key, *arguments)
        with traces.lock:
            found = traces.by_call.get(key)
            if found is not None and not is_exact:
                traces.in_a_row = 0
                return found
            structures = {name: structure_of(value) for name, value in arguments.items()}
            structures |= zip(structures, self.input_signature or (), strict=False)
            if (found := traces.covering(structures, is_exact)) is not None:
                traces.by_call[key], traces.in_a_row = found, 0
                return found
            if self._reduce_retracing:
                structures = traces.generalised(structures)
            return self._add_trace(structures, arguments, key)

    def _add_trace(self, structures: Any, arguments: Any, key: Hashable) -> ConcreteFunction:
        traces = self._traces
        self._warn_of_retracing(structures)
        concrete, made_variables = self._trace(structures, arguments, may_create=not traces.count)
        if made_variables:  # That trace is never run. The next shows that they are made only once.
            concrete, _ = self._trace(structures, arguments, may_create=False)
        if not any(isinstance(tensor, SymbolicTensor) for tensor in concrete.captured_inputs):
            traces.add(key, concrete)
        return concrete

    def _trace(
        self, structures: Any, arguments: Any, may_create: bool
    ) -> tuple[ConcreteFunction, bool]:
        tracing = Trace(self._name, structures)
        graph = tracing.graph
        graph.refuse_variables = graph.refuse_variables or ("" if may_create else _ONLY_AT_FIRST)
        if not self._autograph:
            graph.unconverted = "AutoGraph is off for this function."
        with tracing as stand_ins:
            given, inputs = flat_tensors(list(arguments.values())), tracing.inputs
            if len(given) == len(inputs):
                graph.arguments = {x.index: y for x, y in zip(inputs, given, strict=True)}  # type: ignore[attr-defined]
            args, kwargs = self._as_call(dict(zip(structures, stand_ins, strict=True)))
            function = converted(self.python_function) if self._autograph else self.python_function
            traced = tracing.finish(function(*args, **kwargs))
        self._traces.count += 1
        if self._jit_compile:
            traced.function.run.make_hot()
        return ConcreteFunction.from_traced(traced), graph.made_variables

    def _as_call(self, arguments: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        args = []
        arguments = {name: nest.map_leaves(_unwrapped, each) for name, each in arguments.items()}
        for name, parameter in self._signature.parameters.items():
            if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD:
                args.append(arguments.pop(name))
            elif parameter.kind is parameter.VAR_POSITIONAL:
                gathered = [key for key in arguments if key.rpartition("_")[0] == name]
                args += [arguments.pop(key) for key in gathered if key.rpartition("_")[2].isdigit()]
        return args, arguments

    def _warn_of_retracing(self, structures: dict[str, Any]) -> None:
        traces = self._traces
        traces.in_a_row += 1
        if traces.in_a_row < _RETRACES or traces.has_warned or not traces.made:
            return
        traces.has_warned, before = True, traces.made[-1].traced.signature.arguments
        changes = ", ".join(
            f"`{name}` changed from {described(before.get(name))} to {described(now)}"
            for name, now in structures.items()
            if cache_key(before.get(name)) != cache_key(now)
        )
        warnings.warn(
            f"{self._name} keeps retracing, which is slow. This time {changes}. Pass tensors "
            "instead of Python numbers; for shapes that vary, use reduce_retracing=True or an "
            "input_signature.",
            stacklevel=5,
        )

    def experimental_get_tracing_count(self) -> int:
        """How many times the Python function has been traced."""
        return self._traces.count

    def pretty_printed_concrete_signatures(self, verbose: bool = True) -> str:
        """The arguments and results of each trace."""
        return "\n\n".join(each.pretty_printed_signature() for each in self._traces.made)


def _unwrapped(leaf: Any) -> Any:
    return leaf.deref() if isinstance(leaf, Whole) else leaf


def _fitted(what: str, spec: TypeSpec, value: Any) -> Any:
    if isinstance(value, TypeSpec):
        if not spec.is_compatible_with(value):
            raise TypeError(f"{what} must be {described(spec)}, but is {described(value)}.")
        return spec
    return rebuild(spec, conform(value, spec, what))


def function(
    func: Callable[..., Any] | None = None,
    input_signature: Sequence[Any] | None = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
    experimental_implements: object = None,
    experimental_autograph_options: None = None,
    experimental_attributes: Mapping[str, object] | None = None,
    experimental_relax_shapes: bool | None = None,
    experimental_compile: bool | None = None,
    experimental_follow_type_hints: bool | None = None,
) -> Any:
    """Trace the function on its first call with each signature, and run that graph from then on.

    A signature is each tensor's dtype and shape, and each other argument's value. Python's side
    effects, such as `print`, happen only while tracing.

    Args:
        func: The Python function. Without it, the result is a decorator.
        input_signature: A spec for each argument. One trace then serves every call that fits.
        autograph: Whether `if`, `while` and `for` on tensors become ops.
        jit_compile: Whether it becomes machine code at once, if the extra `native` is installed.
        reduce_retracing: Whether to trace for more general shapes once they have been seen to vary.
        experimental_implements: A label for exporters, which is not used.
        experimental_autograph_options: Must be None.
        experimental_attributes: Labels for exporters, which are not used.
        experimental_relax_shapes: An older name of `reduce_retracing`.
        experimental_compile: An older name of `jit_compile`.
        experimental_follow_type_hints: Has no effect, in TensorFlow either.

    >>> @tf.function
    ... def double(x):
    ...     print("tracing")
    ...     return x * 2
    >>> int(double(tf.constant(1))), int(double(tf.constant(2)))
    tracing
    (2, 4)
    """
    refuse_arguments(
        "tf.function", experimental_autograph_options=bool(experimental_autograph_options)
    )
    # The sixth place once held `experimental_relax_shapes`.
    relaxes = bool(reduce_retracing or experimental_relax_shapes or experimental_implements is True)

    def decorate(python_function: Callable[..., Any]) -> Function:
        return Function(
            python_function,
            input_signature,
            autograph,
            relaxes,
            bool(jit_compile or experimental_compile),
        )

    return decorate if func is None else decorate(func)
