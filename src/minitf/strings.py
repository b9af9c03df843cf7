"""`tf.strings`."""

from minitf.core.missing import missing_names
from minitf.ops.text.editing import length, lower, strip, substr, upper
from minitf.ops.text.formatting import as_string, format, to_number
from minitf.ops.text.hashing import to_hash_bucket_fast
from minitf.ops.text.joining import join, ngrams, reduce_join
from minitf.ops.text.regex import regex_full_match, regex_replace
from minitf.ops.text.splitting import bytes_split, split
from minitf.ops.text.unicode import unicode_decode, unicode_encode, unicode_split, unicode_transcode

__all__ = [
    "as_string",
    "bytes_split",
    "format",
    "join",
    "length",
    "lower",
    "ngrams",
    "reduce_join",
    "regex_full_match",
    "regex_replace",
    "split",
    "strip",
    "substr",
    "to_hash_bucket_fast",
    "to_number",
    "unicode_decode",
    "unicode_encode",
    "unicode_split",
    "unicode_transcode",
    "upper",
]

__getattr__ = missing_names(__name__)
