"""`tf.random.experimental`."""

from minitf.core.missing import missing_names
from minitf.ops.random.algorithms import Algorithm as Algorithm
from minitf.ops.random.generator import (
    Generator as Generator,
    create_rng_state as create_rng_state,
    get_global_generator as get_global_generator,
    set_global_generator as set_global_generator,
)
from minitf.ops.random.stateless import fold_in, split, stateless_shuffle as stateless_shuffle

stateless_fold_in, stateless_split = fold_in, split

__all__ = [
    "Algorithm",
    "Generator",
    "create_rng_state",
    "get_global_generator",
    "set_global_generator",
    "stateless_fold_in",
    "stateless_shuffle",
    "stateless_split",
]
__getattr__ = missing_names(__name__)
