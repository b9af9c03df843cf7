"""`tf.experimental`."""

from minitf._src.core.namespaces import publish
from minitf._src.data.api.iterators import Optional as Optional

publish(globals())
