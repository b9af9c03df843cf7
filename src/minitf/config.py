"""`tf.config`."""

from minitf._src.core.namespaces import publish
from minitf._src.functions.devices import list_physical_devices as list_physical_devices
from minitf._src.functions.function import (
    functions_run_eagerly as functions_run_eagerly,
    run_functions_eagerly as run_functions_eagerly,
)

publish(globals())
