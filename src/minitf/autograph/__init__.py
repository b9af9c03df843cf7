"""`tf.autograph`."""

from minitf.autograph import experimental
from minitf.core.missing import missing_names
from minitf.functions.autograph.conversion import to_code

__all__ = ["experimental", "to_code"]
__getattr__ = missing_names(__name__)
