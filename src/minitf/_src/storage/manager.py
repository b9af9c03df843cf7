"""`tf.train.CheckpointManager`: a folder of numbered checkpoints."""

import os
from collections.abc import Callable
from typing import Any

from minitf._src.core.files import PathLike
from minitf._src.core.missing import refuse_arguments
from minitf._src.formats.files.paths import local_path
from minitf._src.ops.variables import Variable
from minitf._src.storage.checkpoints import Checkpoint
from minitf._src.storage.directory import Listing


class CheckpointManager:
    """Saves numbered checkpoints in a folder, and deletes all but the newest `max_to_keep`."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: PathLike,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
        step_counter: Variable | None = None,
        checkpoint_interval: int | None = None,
        init_fn: Callable[[], Any] | None = None,
        last_checkpoint_step: int | None = None,
    ) -> None:
        if max_to_keep is not None and max_to_keep < 1:
            raise ValueError(f"`max_to_keep` must be positive or None, not {max_to_keep}.")
        refuse_arguments(
            "CheckpointManager", keep_checkpoint_every_n_hours=bool(keep_checkpoint_every_n_hours)
        )
        if os.path.dirname(checkpoint_name):
            raise ValueError(f"`checkpoint_name` must not include a folder: {checkpoint_name!r}.")
        if checkpoint_interval is not None and step_counter is None:
            raise ValueError("`checkpoint_interval` needs a `step_counter`.")
        self.checkpoint_interval, self._step_counter = checkpoint_interval, step_counter
        self._saved_step = last_checkpoint_step
        self.checkpoint, self.directory = checkpoint, local_path(directory)
        self._most, self._name, self._init_fn = max_to_keep, checkpoint_name, init_fn

    @property
    def checkpoints(self) -> list[str]:
        """The prefixes of those that are kept, oldest first."""
        return Listing(self.directory).prefixes(self._name)

    @property
    def latest_checkpoint(self) -> str | None:
        """The prefix of its newest, or else of the folder's, or None."""
        return next(reversed(self.checkpoints), None) or latest_checkpoint(self.directory)

    def _step(self) -> int:
        return 0 if self._step_counter is None else int(self._step_counter)

    def save(
        self, checkpoint_number: Any = None, check_interval: bool = True, options: None = None
    ) -> str | None:
        """Write a checkpoint and return its prefix, or None if the last is too few steps ago."""
        if self.checkpoint_interval is not None and self._saved_step is not None:
            since = self._step() - self._saved_step
            if since == 0 or (check_interval and since < self.checkpoint_interval):
                return None
        count = self.checkpoint.save_counter.assign_add(1)
        number = int(count if checkpoint_number is None else checkpoint_number)
        path = self.checkpoint.write(
            os.path.join(self.directory, f"{self._name}-{number}"), options
        )
        Listing(self.directory).add(path, self._most)
        self._saved_step = self._step()
        return path

    def restore_or_initialize(self) -> str | None:
        """Restore the newest and return its prefix, or else call `init_fn`."""
        if (latest := self.latest_checkpoint) is not None:
            self.checkpoint.restore(latest)
            self._saved_step = self._step()
        elif self._init_fn is not None:
            self._init_fn()
        return latest


def latest_checkpoint(checkpoint_dir: PathLike, latest_filename: str | None = None) -> str | None:
    """The prefix of the checkpoint that was last saved in the folder, or None."""
    refuse_arguments("latest_checkpoint", latest_filename=latest_filename is not None)
    return next(reversed(Listing(os.fsdecode(checkpoint_dir)).prefixes()), None)
