"""`tf.autograph.experimental`."""

from minitf.core.missing import missing_names
from minitf.functions.autograph.conversion import do_not_convert, set_loop_options

__all__ = ["do_not_convert", "set_loop_options"]
__getattr__ = missing_names(__name__)
