"""A dataset as PyTorch takes it. The classes are importable, so that workers can be spawned."""

import warnings
from collections.abc import Iterator
from typing import Any

from torch.utils import data

from minitf._src.archive.shipping import packed, unpacked
from minitf._src.data.dataset_op import stages
from minitf._src.data.variants import Handle
from minitf._src.training.peers import writable_batches
from minitf._src.training.workers import start_epoch, warn_of_lost_updates
from minitf.data import Dataset


class Feed(data.IterableDataset):  # type: ignore[misc]
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    def __iter__(self) -> Iterator[Any]:
        if (worker := data.get_worker_info()) is None:
            return writable_batches(self.dataset)
        generators = (stage.type == "GeneratorDataset" for stage in stages(self.dataset._stage))
        if worker.id == 1 and any(generators):
            warnings.warn(
                "Each worker runs the generator, and keeps its share. Unless all get the same "
                "order, examples are lost and repeated: shuffle with Dataset.shuffle.",
                stacklevel=1,
            )
        if worker.id == 0:
            warn_of_lost_updates(self.dataset._stage)
        start_epoch(self.dataset._stage, worker.seed - worker.id)
        return writable_batches(self.dataset.shard(worker.num_workers, worker.id))

    def __getstate__(self) -> bytes:
        return packed((self.dataset._stage, self.dataset.element_spec))

    def __setstate__(self, state: bytes) -> None:
        stage, structure = unpacked(state)
        self.dataset = Dataset(Handle.of(stage), structure)


class SizedFeed(Feed):
    def __len__(self) -> int:
        return len(self.dataset)
