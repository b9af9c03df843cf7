"""What `import tensorflow` finds in a process spawned by one in which minitf stands in.

Such a process inherits `sys.path`, which holds this folder, but not `sys.modules`.
"""

import sys

import minitf

del sys.modules[__name__]
minitf.as_tensorflow()
