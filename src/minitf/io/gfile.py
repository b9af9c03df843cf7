"""`tf.io.gfile`, for local files and URLs. Whatever fails raises one of `tf.errors`."""

from minitf._src.core.namespaces import publish
from minitf._src.ops.files.file_objects import GFile as GFile
from minitf._src.ops.files.gfile import (
    copy as copy,
    exists as exists,
    glob as glob,
    isdir as isdir,
    join as join,
    listdir as listdir,
    makedirs as makedirs,
    mkdir as mkdir,
    remove as remove,
    rename as rename,
    rmtree as rmtree,
    stat as stat,
    walk as walk,
)
from minitf._src.ops.files.listing import get_registered_schemes as get_registered_schemes

publish(globals())
