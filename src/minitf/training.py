"""`tf.training`: from data to the steps of a training loop, here or in Keras or PyTorch."""

from minitf._src.core.namespaces import publish
from minitf._src.training.fitting import History as History, fit as fit
from minitf._src.training.handler import DataHandler as DataHandler
from minitf._src.training.peers import to_keras as to_keras, to_torch as to_torch

publish(globals())
