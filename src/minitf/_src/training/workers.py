"""What a loader's worker does at the start of an epoch, because it has only a copy of the state."""

import warnings

from minitf._src.data.dataset_op import DatasetOp, epochs_of, stages
from minitf._src.ops.random.generator import move_generators_on
from minitf._src.ops.variable_cells import AssignVariableOp
from minitf._src.ops.variable_scatters import ResourceScatter


def start_epoch(dataset: DatasetOp, seed: int) -> None:
    """Draw afresh. The seed is new each epoch and the same in all workers, which must agree."""
    for epochs in epochs_of(dataset):
        epochs.count += seed % 2**31 * epochs.advances
    move_generators_on(seed)


def warn_of_lost_updates(dataset: DatasetOp) -> None:
    functions = (f for stage in stages(dataset, with_held=True) for f in stage.functions)
    for node in (node for f in functions for each in f.reached() for node in each.nodes):
        if isinstance(node.op, AssignVariableOp | ResourceScatter):
            warnings.warn(
                f"The dataset updates a Variable, at {node.origin}. Each worker updates its own "
                "copy, and the updates are lost when it ends. To keep them, use num_workers=0.",
                stacklevel=1,
            )
            return
