"""`tf.nn`."""

from minitf._src.core.namespaces import publish
from minitf._src.ops.arrays.blocks import space_to_batch as space_to_batch
from minitf._src.ops.arrays.reordering import (
    depth_to_space as depth_to_space,
    space_to_depth as space_to_depth,
)
from minitf._src.ops.composite.alignments import (
    collapse_repeated as collapse_repeated,
    ctc_greedy_decoder as ctc_greedy_decoder,
)
from minitf._src.ops.math.activations import (
    crelu as crelu,
    elu as elu,
    gelu as gelu,
    leaky_relu as leaky_relu,
    log_softmax as log_softmax,
    relu as relu,
    relu6 as relu6,
    selu as selu,
    silu as silu,
    softmax as softmax,
    softsign as softsign,
)
from minitf._src.ops.math.layers import (
    batch_norm_with_global_normalization as batch_norm_with_global_normalization,
    batch_normalization as batch_normalization,
    bias_add as bias_add,
    dropout as dropout,
    embedding_lookup as embedding_lookup,
    local_response_normalization as local_response_normalization,
)
from minitf._src.ops.math.logistic import sigmoid as sigmoid, softplus as softplus
from minitf._src.ops.math.losses import (
    compute_average_loss as compute_average_loss,
    l2_loss as l2_loss,
    log_poisson_loss as log_poisson_loss,
    scale_regularization_loss as scale_regularization_loss,
    sigmoid_cross_entropy_with_logits as sigmoid_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits as softmax_cross_entropy_with_logits,
    sparse_softmax_cross_entropy_with_logits as sparse_softmax_cross_entropy_with_logits,
    weighted_cross_entropy_with_logits as weighted_cross_entropy_with_logits,
)
from minitf._src.ops.math.norms import l2_normalize as l2_normalize
from minitf._src.ops.math.ranking import (
    approx_max_k as approx_max_k,
    approx_min_k as approx_min_k,
    in_top_k as in_top_k,
    top_k as top_k,
)
from minitf._src.ops.math.statistics import (
    moments as moments,
    normalize_moments as normalize_moments,
    sufficient_statistics as sufficient_statistics,
    weighted_moments as weighted_moments,
    zero_fraction as zero_fraction,
)
from minitf._src.ops.math.trigonometry import tanh as tanh
from minitf._src.ops.random.candidates import (
    all_candidate_sampler as all_candidate_sampler,
    compute_accidental_hits as compute_accidental_hits,
    fixed_unigram_candidate_sampler as fixed_unigram_candidate_sampler,
    learned_unigram_candidate_sampler as learned_unigram_candidate_sampler,
)
from minitf._src.ops.random.sampled_losses import (
    nce_loss as nce_loss,
    sampled_softmax_loss as sampled_softmax_loss,
)
from minitf._src.ops.sparse.embeddings import (
    embedding_lookup_sparse as embedding_lookup_sparse,
    safe_embedding_lookup_sparse as safe_embedding_lookup_sparse,
)
from minitf._src.ops.windows.convolution import (
    atrous_conv2d as atrous_conv2d,
    conv1d as conv1d,
    conv2d as conv2d,
    conv3d as conv3d,
    convolution as convolution,
    depthwise_conv2d as depthwise_conv2d,
    separable_conv2d as separable_conv2d,
)
from minitf._src.ops.windows.depthwise_gradients import (
    depthwise_conv2d_backprop_filter as depthwise_conv2d_backprop_filter,
    depthwise_conv2d_backprop_input as depthwise_conv2d_backprop_input,
)
from minitf._src.ops.windows.morphology import dilation2d as dilation2d, erosion2d as erosion2d
from minitf._src.ops.windows.pooling import (
    avg_pool as avg_pool,
    avg_pool1d as avg_pool1d,
    avg_pool2d as avg_pool2d,
    avg_pool3d as avg_pool3d,
    max_pool as max_pool,
    max_pool1d as max_pool1d,
    max_pool2d as max_pool2d,
    max_pool3d as max_pool3d,
    pool as pool,
)
from minitf._src.ops.windows.transposed import (
    atrous_conv2d_transpose as atrous_conv2d_transpose,
    conv1d_transpose as conv1d_transpose,
    conv2d_transpose as conv2d_transpose,
    conv3d_transpose as conv3d_transpose,
    conv_transpose as conv_transpose,
)
from minitf._src.ops.windows.winners import max_pool_with_argmax as max_pool_with_argmax

lrn = local_response_normalization
swish = silu

publish(globals())
