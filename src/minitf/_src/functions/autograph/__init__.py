"""AutoGraph: rewrites a function's syntax so that `if`, `while` and `for` can take tensors."""

from minitf._src.functions.autograph.conversion import converted as converted
