"""Input pipelines of the kind that feed production training jobs, written as their authors do.

The form is that of workloads.py. Here elements are large or vary in size, and functions branch.
"""

from production import further as further, images as images, sequences as sequences
from production.data import FURTHER as FURTHER, PRODUCTION as PRODUCTION
