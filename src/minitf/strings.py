"""`tf.strings`."""

from minitf._src.core.namespaces import publish
from minitf._src.ops.text.editing import (
    length as length,
    lower as lower,
    strip as strip,
    substr as substr,
    upper as upper,
)
from minitf._src.ops.text.formatting import (
    as_string as as_string,
    format as format,
    to_number as to_number,
)
from minitf._src.ops.text.hashing import (
    to_hash_bucket as to_hash_bucket,
    to_hash_bucket_fast as to_hash_bucket_fast,
    to_hash_bucket_strong as to_hash_bucket_strong,
)
from minitf._src.ops.text.joining import join as join, reduce_join as reduce_join
from minitf._src.ops.text.ngrams import ngrams as ngrams
from minitf._src.ops.text.regex import (
    regex_full_match as regex_full_match,
    regex_replace as regex_replace,
)
from minitf._src.ops.text.scripts import unicode_script as unicode_script
from minitf._src.ops.text.segments import unsorted_segment_join as unsorted_segment_join
from minitf._src.ops.text.splitting import bytes_split as bytes_split, split as split
from minitf._src.ops.text.unicode import (
    unicode_decode as unicode_decode,
    unicode_decode_with_offsets as unicode_decode_with_offsets,
    unicode_encode as unicode_encode,
    unicode_split as unicode_split,
    unicode_split_with_offsets as unicode_split_with_offsets,
    unicode_transcode as unicode_transcode,
)

publish(globals())
