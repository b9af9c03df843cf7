"""`tf.save` and `tf.load`."""

from dataclasses import replace
from typing import Any

from minitf._src.archive.container import Reader, to_bytes, writing
from minitf._src.core import nest
from minitf._src.core.errors import NotSavableError
from minitf._src.core.files import PathLike
from minitf._src.data.api.dataset import Dataset
from minitf._src.data.dataset_op import DatasetOp
from minitf._src.data.variants import Handle
from minitf._src.functions.concrete import ConcreteFunction
from minitf._src.functions.structure import agree, flat_specs
from minitf._src.functions.tracing import Traced
from minitf._src.ops.variables import new_owners


def save(value: ConcreteFunction | Dataset, path: PathLike) -> None:
    """Write a function or a pipeline, with every function and tensor that it uses, as one file.

    Args:
        value: A Dataset, a ConcreteFunction, or a `tf.function` with an `input_signature`.
        path: The file to write.

    >>> tf.save(tf.data.Dataset.range(3).map(lambda x: x * 2), "evens.mtf")
    >>> [int(x) for x in tf.load("evens.mtf")]
    [0, 2, 4]
    """
    if getattr(value, "input_signature", None) is not None:
        value = value.get_concrete_function()  # type: ignore[union-attr]
    if isinstance(value, ConcreteFunction):
        with writing(path, "function") as writer:
            signature = value.traced.signature
            arguments = {k: nest.map_leaves(_savable, v) for k, v in signature.arguments.items()}
            writer.add(
                Traced(value.function_def, replace(signature, arguments=arguments)), check=_check
            )
    elif isinstance(value, Dataset):
        with writing(path, "dataset") as writer:
            writer.add((value._stage, value.element_spec), check=_check)
    else:
        raise TypeError(
            f"tf.save takes a ConcreteFunction or a Dataset, not {value!r}. For a tf.function, "
            "pass its get_concrete_function(...); for Variables, use tf.train.Checkpoint."
        )


def _savable(argument: Any) -> Any:
    """A Python object that was fixed while tracing is in the graph already. Its type will do."""
    try:
        to_bytes(argument, "argument")
    except NotSavableError:
        return f"<{type(argument).__name__}>"
    return argument


def load(path: PathLike) -> Any:
    """The function or pipeline that `tf.save` wrote. Its functions are checked and registered.

    Args:
        path: The file to read. Loading it runs no code from it.

    >>> tf.save(tf.ConcreteFunction(lambda x: x * 2, tf.int32), "double.mtf")
    >>> int(tf.load("double.mtf")(tf.constant(4)))
    8
    """
    with Reader(path, "function", "dataset") as reader:
        value = reader.read(check=_check)
    if not isinstance(value, Traced):
        stage, structure = value
        return Dataset(Handle.of(stage), structure)
    value.function.derived["signature"] = value.signature
    loaded = ConcreteFunction.from_traced(value)
    loaded._loaded_variables = new_owners(value.signature.captured)
    return loaded


def _check(value: Any) -> None:
    match value:
        case Traced() if _fits(value):
            return
        case (DatasetOp() as stage, structure) if agree(stage.specs, flat_specs(structure)):
            return
    raise ValueError("its signature does not fit its graph")


def _fits(traced: Traced) -> bool:
    function, signature = traced.function, traced.signature
    given = [*flat_specs(list(signature.arguments.values())), *(x.spec for x in signature.captured)]
    inputs = function.input_specs[: len(function.inputs) - function.keyed]
    return agree(inputs, given) and agree(function.output_specs, flat_specs(signature.results))
