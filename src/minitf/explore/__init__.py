"""`tf.explore`: see a graph, step through it, and find where a pipeline's time goes."""

from minitf.core.missing import missing_names
from minitf.explore.pages import page
from minitf.explore.pictures import Picture, draw
from minitf.explore.profiling import Profile, profile
from minitf.explore.stepping import Step, steps

__all__ = ["Picture", "Profile", "Step", "draw", "page", "profile", "steps"]
__getattr__ = missing_names(__name__)
