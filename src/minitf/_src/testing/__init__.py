"""Hypothesis strategies, and the general checks that minitf runs on itself."""

from minitf._src.core.missing import import_extra

import_extra("hypothesis", "testing")
