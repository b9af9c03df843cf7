"""`tf.random.experimental`."""

from minitf.core.missing import missing_names
from minitf.ops.random.stateless import fold_in, split, stateless_shuffle as stateless_shuffle

stateless_fold_in, stateless_split = fold_in, split

__getattr__ = missing_names(__name__)
