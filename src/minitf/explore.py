"""`tf.explore`: see a graph, step through it, and find where a pipeline's time goes."""

from minitf._src.core.namespaces import publish
from minitf._src.explore.pages import page as page
from minitf._src.explore.pictures import Picture as Picture, draw as draw
from minitf._src.explore.profiling import Profile as Profile, profile as profile
from minitf._src.explore.regions import native_code as native_code
from minitf._src.explore.stepping import Step as Step, steps as steps

publish(globals())
