"""`tf.training`: from data to the steps of a training loop, here or in Keras or PyTorch."""

from minitf.core.missing import missing_names
from minitf.training.fitting import History, fit
from minitf.training.handler import DataHandler
from minitf.training.peers import to_keras, to_torch

__all__ = ["DataHandler", "History", "fit", "to_keras", "to_torch"]
__getattr__ = missing_names(__name__)
