"""`tf.autograph.experimental`."""

from minitf._src.core.namespaces import publish
from minitf._src.functions.autograph.conversion import (
    do_not_convert as do_not_convert,
    set_loop_options as set_loop_options,
)

publish(globals())
