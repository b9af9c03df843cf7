"""`tf.save` and `tf.load`."""

from typing import Any

from minitf.archive.container import Reader, writing
from minitf.core.errors import DataLossError
from minitf.core.files import PathLike
from minitf.data.dataset import Dataset
from minitf.data.dataset_op import DatasetOp
from minitf.data.variants import Handle
from minitf.functions.concrete import ConcreteFunction
from minitf.functions.structure import flat_specs
from minitf.functions.tracing import Traced


def save(value: ConcreteFunction | Dataset, path: PathLike) -> None:
    """Write a function or a pipeline, with every function and tensor that it uses, as one file."""
    if getattr(value, "input_signature", None) is not None:
        value = value.get_concrete_function()  # type: ignore[union-attr]
    if isinstance(value, ConcreteFunction):
        with writing(path, "function") as writer:
            writer.add(value.traced)
    elif isinstance(value, Dataset):
        with writing(path, "dataset") as writer:
            writer.add((value._stage, value.element_spec))
    else:
        raise TypeError(
            f"tf.save takes a ConcreteFunction or a Dataset, not {value!r}. For a tf.function, "
            "pass its get_concrete_function(...); for Variables, use tf.train.Checkpoint."
        )


def load(path: PathLike) -> Any:
    """The function or pipeline that `tf.save` wrote. Its functions are checked and registered."""
    with Reader(path, "function", "dataset") as reader:
        match reader.read():
            case Traced(function, signature) as traced if _fits(traced):
                function.derived["signature"] = signature
                return ConcreteFunction.from_traced(traced)
            case (DatasetOp() as stage, structure) if _agree(stage.specs, flat_specs(structure)):
                return Dataset(Handle.of(stage), structure)
    raise DataLossError(f"{reader.name} is altered: its signature does not fit its graph.")


def _fits(traced: Traced) -> bool:
    function, signature = traced.function, traced.signature
    given = [*flat_specs(list(signature.arguments.values())), *(x.spec for x in signature.captured)]
    inputs = function.input_specs[: len(function.inputs) - function.keyed]
    return _agree(inputs, given) and _agree(function.output_specs, flat_specs(signature.results))


def _agree(ones: Any, others: Any) -> bool:
    pairs = zip(ones, others, strict=False)
    return len(ones) == len(others) and all(one.is_compatible_with(other) for one, other in pairs)
