"""`tf.audio`."""

from minitf._src.core.namespaces import publish
from minitf._src.ops.signal.audio import decode_wav as decode_wav, encode_wav as encode_wav

publish(globals())
