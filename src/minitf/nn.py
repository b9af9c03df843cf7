"""`tf.nn`."""

from minitf.core.missing import missing_names
from minitf.ops.arrays.reordering import depth_to_space, space_to_depth
from minitf.ops.math.activations import (
    crelu,
    elu,
    gelu,
    leaky_relu,
    log_softmax,
    relu,
    relu6,
    selu,
    silu,
    softmax,
    softsign,
)
from minitf.ops.math.layers import batch_normalization, bias_add, dropout, embedding_lookup
from minitf.ops.math.logistic import sigmoid, softplus
from minitf.ops.math.losses import (
    compute_average_loss,
    l2_loss,
    log_poisson_loss,
    sigmoid_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits,
    sparse_softmax_cross_entropy_with_logits,
    weighted_cross_entropy_with_logits,
)
from minitf.ops.math.norms import l2_normalize
from minitf.ops.math.ranking import in_top_k, top_k
from minitf.ops.math.statistics import moments, weighted_moments, zero_fraction
from minitf.ops.math.trigonometry import tanh

swish = silu
__all__ = [
    "batch_normalization",
    "bias_add",
    "compute_average_loss",
    "crelu",
    "depth_to_space",
    "dropout",
    "elu",
    "embedding_lookup",
    "gelu",
    "in_top_k",
    "l2_loss",
    "l2_normalize",
    "leaky_relu",
    "log_poisson_loss",
    "log_softmax",
    "moments",
    "relu",
    "relu6",
    "selu",
    "sigmoid",
    "sigmoid_cross_entropy_with_logits",
    "silu",
    "softmax",
    "softmax_cross_entropy_with_logits",
    "softplus",
    "softsign",
    "space_to_depth",
    "sparse_softmax_cross_entropy_with_logits",
    "swish",
    "tanh",
    "top_k",
    "weighted_cross_entropy_with_logits",
    "weighted_moments",
    "zero_fraction",
]
__getattr__ = missing_names(__name__)
