"""`tf.random.experimental`."""

from minitf._src.core.namespaces import publish
from minitf._src.ops.random.algorithms import Algorithm as Algorithm
from minitf._src.ops.random.generator import (
    Generator as Generator,
    create_rng_state as create_rng_state,
    get_global_generator as get_global_generator,
    set_global_generator as set_global_generator,
)
from minitf._src.ops.random.index_shuffle import index_shuffle as index_shuffle
from minitf._src.ops.random.stateless import (
    fold_in as _fold_in,
    split as _split,
    stateless_shuffle as stateless_shuffle,
)

stateless_fold_in = _fold_in
stateless_split = _split

publish(globals())
