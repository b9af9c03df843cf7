"""`tf.version`: the TensorFlow whose API this is. `minitf.__version__` is minitf's own."""

from minitf._src.compat.preamble import API_VERSION as _API_VERSION
from minitf._src.core.namespaces import publish

VERSION = _API_VERSION

publish(globals())
