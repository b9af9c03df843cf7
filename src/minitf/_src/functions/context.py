"""The eager context: the public face of the function registry."""

from minitf._src.functions.concrete import ConcreteFunction
from minitf._src.graph import registry
from minitf._src.graph.function_def import FunctionDef


class Context:
    """Functions by name. Tracing registers them, and a name goes when its last holder does."""

    def __init__(self) -> None:
        self._held: dict[str, FunctionDef] = {}

    def add_function(self, function: ConcreteFunction | FunctionDef) -> None:
        """Register the function, and hold it until `remove_function`."""
        definition = function if isinstance(function, FunctionDef) else function.function_def
        self._held[definition.name] = registry.FUNCTIONS[definition.name] = definition

    def remove_function(self, name: str | bytes) -> None:
        """Forget the name. Ops that were built with it still run."""
        function = registry.look_up(name)
        self._held.pop(function.name, None)
        registry.FUNCTIONS.pop(function.name, None)

    def has_function(self, name: str | bytes) -> bool:
        return (name.decode() if isinstance(name, bytes) else name) in registry.FUNCTIONS

    def get_function(self, name: str | bytes) -> ConcreteFunction:
        """A new handle on the function. Raises FailedPreconditionError if there is none."""
        return ConcreteFunction.from_function_def(registry.look_up(name))

    def list_functions(self) -> list[str]:
        """The registered names, oldest first."""
        # One step copies the references. Iterating would fail while another thread traces.
        functions = (reference() for reference in registry.FUNCTIONS.valuerefs())
        return [function.name for function in functions if function is not None]


_CONTEXT = Context()


def context() -> Context:
    """The process's eager context."""
    return _CONTEXT
