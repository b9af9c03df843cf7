"""Every math and array function as an expression, to be run on TensorFlow and on minitf."""

import numpy as np


def each(pattern, names):
    return [pattern.format(name) for name in names.split()]


OF_ONE_ITEM = [
    *each(
        "tf.math.{}(x)",
        """abs acos acosh asin asinh atan atanh bessel_i0 bessel_i0e bessel_i1 bessel_i1e ceil cos
        cosh digamma erf erfc erfcinv erfinv exp expm1 floor lgamma log log1p log_sigmoid ndtri
        negative reciprocal reciprocal_no_nan round rsqrt sigmoid sign sin sinh softplus softsign
        sqrt square tan tanh""",
    ),
    *each("tf.nn.{}(x)", "relu relu6 elu selu gelu silu leaky_relu l2_loss"),
    "tf.nn.gelu(x, approximate=True)",
    "tf.clip_by_value(x, 0.0, 1.0)",
    "tf.cast(x, tf.float64)",
]
OF_TWO_ITEMS = [
    *each(
        "tf.math.{}(x, y)",
        """add subtract multiply divide divide_no_nan multiply_no_nan floormod pow maximum minimum
        atan2 squared_difference xlogy xlog1py xdivy nextafter""",
    ),
    "tf.where(x > y, x, y * y)",
    "tf.nn.sigmoid_cross_entropy_with_logits(x, y)",
    "tf.nn.log_poisson_loss(x, y)",
]
_REDUCTIONS = "sum mean prod max min std variance logsumexp euclidean_norm"
_SCANS = "cumsum cumprod cumulative_logsumexp softmax log_softmax l2_normalize"
ALONG_ROWS = [
    *each("tf.math.reduce_{}(x, -1)", _REDUCTIONS),
    *each("tf.math.{}(x, -1)", _SCANS),
    *each("tf.norm(x, {}, -1)", "1 2 3 np.inf"),
    "tf.clip_by_norm(x, 1.0, [-1])",
    "tf.math.lbeta(x)",
    "tf.nn.moments(x, [-1])[1]",
    "tf.nn.sparse_softmax_cross_entropy_with_logits(ids[..., 0], x)",
    *each("tf.math.unsorted_segment_{}(tf.transpose(x), first, 1)", "sum mean prod max min sqrt_n"),
]
OF_ARRAYS = [
    *each("tf.math.reduce_{}(x)", _REDUCTIONS),
    *each("tf.math.reduce_{}(x, 0, keepdims=True)", _REDUCTIONS),
    *each("tf.math.{}(x, 0)", _SCANS),
    *each("tf.reshape(x, {})", "[-1] [0,-1] [-1,0] [2,-1] [-1,0,2] [tf.shape(x)[0],-1]"),
    *each("x[{}]", "1: :0 ::-1 ...,None 0 ...,-1: x>0 ...,5:1"),
    *each("tf.{}(x)", "transpose squeeze sort argsort zeros_like size identity nn.crelu"),
    *each("tf.{}(x, 0)", "argmax argmin expand_dims math.count_nonzero"),
    *each("tf.{}(x > 0, 0)", "reduce_any reduce_all"),
    *each("tf.{}([x, x * 2], -1)", "concat stack"),
    *each("tf.pad(x, [[{0}, {0}]] * len(x.shape))", "0 1"),
    *each("tf.tile(x, [{}] * len(x.shape))", "0 2"),
    *each("tf.repeat(x, {}, 0)", "0 2"),
    *each("tf.math.top_k(x, {}).values", "0 1"),
    *each("tf.one_hot(ids, {})", "0 2 2,axis=0"),
    *each("tf.gather(x, {})", "none none,axis=-1 tf.range(len(x))//2 ids,batch_dims=-1,axis=-1"),
    *each("tf.math.segment_{}(x, tf.range(len(x)) // 2)", "sum mean prod max min"),
    *each("tf.math.unsorted_segment_{}(x, tf.range(len(x)) % 2, 3)", "sum mean prod max min"),
    *each("tf.tensor_scatter_nd_{}(x, none[:, None], x[:0])", "add sub update max min"),
    *each("tf.linalg.{}(x)", "diag diag_part trace matrix_transpose tensor_diag"),
    *each("tf.linalg.{}(square)", "inv det cholesky eigvalsh logdet sqrtm"),
    "tf.linalg.slogdet(square)[1]",
    "tf.linalg.solve(square, x)",
    "tf.linalg.triangular_solve(square, x)",
    "tf.linalg.svd(square)[0]",
    "tf.linalg.expm(square / 9)",
    "tf.abs(tf.linalg.qr(square)[1])",
    "tf.linalg.band_part(x, 0, 1)",
    "tf.linalg.set_diag(x, 2 * tf.linalg.diag_part(x))",
    "tf.linalg.global_norm([x, x])",
    "tf.matmul(x, x, transpose_a=True)",
    "tf.tensordot(x, x, [[0], [0]])",
    "tf.einsum('...i,...i->...', x, x)",
    "tf.split(x, 2, -1)[1]",
    "tf.split(x, [0, -1])[1]",
    "tf.stack([tf.reduce_sum(x, 0), *tf.unstack(x)])",
    "tf.reverse(x, [-1])",
    "tf.roll(x, 1, 0)",
    "tf.slice(x, [0] * len(x.shape), [-1] * len(x.shape))",
    "tf.broadcast_to(x, [2, *x.shape])",
    "x * tf.reduce_sum(x, 0) + tf.fill(tf.shape(x), tf.reduce_sum(x))",
    "tf.gather_nd(x, tf.where(x > 0))",
    "tf.scatter_nd(tf.range(len(x))[:, None], x, [len(x) + 1, *x.shape[1:]])",
    "tf.boolean_mask(x, tf.range(len(x)) > 0)",
    "tf.dynamic_partition(x, ids, 2)[0]",
    "tf.dynamic_stitch([tf.range(len(x))], [x])",
    "tf.unique(tf.reshape(ids, [-1])).y",
    "tf.searchsorted(tf.sort(x), x)",
    "tf.sequence_mask(ids)",
    "tf.math.bincount(ids)",
    "tf.math.confusion_matrix(tf.reshape(ids, [-1]), tf.reshape(ids, [-1]), 2)",
    "tf.histogram_fixed_width(x, [0.0, 1.0], 2)",
    "tf.math.zero_fraction(x)",
    "tf.meshgrid(tf.reshape(x, [-1]), [1.0, 2.0])[0]",
    "tf.bitcast(ids, tf.int16)",
    "tf.nn.bias_add(x, tf.ones(x.shape[-1]))",
    "tf.nn.softmax_cross_entropy_with_logits(tf.one_hot(ids[..., 0], x.shape[-1]), x)",
]
OF_IMAGES = [
    *each("tf.image.resize(x, [5, 3], '{}')", "bilinear nearest bicubic lanczos3 gaussian"),
    "tf.image.resize(x, [2, 3], antialias=True)",
    *each("tf.nn.{}_pool2d(x, 2, 1, 'SAME')", "max avg"),
    "tf.nn.conv2d(x, tf.ones([2, 2, 3, 4]), 1, 'SAME')",
    "tf.nn.depthwise_conv2d(x, tf.ones([2, 2, 3, 2]), [1] * 4, 'SAME')",
    "tf.nn.lrn(x)",
    "tf.nn.space_to_depth(x, 2)",
    "tf.image.extract_patches(x, [1, 2, 2, 1], [1] * 4, [1] * 4, 'SAME')",
    "tf.image.crop_and_resize(x, [[0, 0, 1, 0.7]], [0], [3, 3])",
    *each(
        "tf.image.{}(x)",
        """rgb_to_grayscale rgb_to_yuv per_image_standardization total_variation
        flip_left_right rot90 sobel_edges""",
    ),
    *each("tf.image.adjust_{}(x, 0.5)", "brightness gamma contrast"),
    "tf.image.psnr(x, x[::-1, ::-1], 1.0)",
    "tf.image.ssim(x, x[:, ::-1], 1.0, 2)",
    "tf.image.central_crop(x, 0.5)",
    "tf.image.rgb_to_hsv(x / 2 + [0.1, 0.2, 0.3])",
    "tf.image.resize_with_crop_or_pad(x, 2, 6)",
    "tf.abs(tf.complex(x, x))",
    "tf.math.angle(tf.complex(x, x * 2))",
    "tf.abs(tf.signal.rfft(x))",
    "tf.math.real(tf.signal.fft2d(tf.complex(x, 0.0)))",
    "tf.signal.irfft(tf.complex(x, x))",
    "tf.math.real(tf.sqrt(tf.complex(x, x)))",
    "tf.math.real(tf.math.log(tf.complex(x, x)))",
    "tf.math.real(1 / tf.complex(x, x))",
    "tf.signal.dct(x)",
    "tf.signal.frame(x, 2, 1)",
    "tf.signal.overlap_and_add(x, 1)",
    "tf.math.igamma(x + 1, x)",
    "tf.math.igammac(2.0, x)",
    "tf.math.zeta(2.0, x)",
    "tf.math.polygamma(1.0, x)",
    "tf.math.betainc(1.0, 2.0, x)",
    "tf.math.betainc(0.5, 2.0, x)",
    "tf.nn.batch_normalization(x, 0.0, x, None, None, 0.0)",
    "tf.clip_by_global_norm([x * 0], 1.0)[0][0]",
    "tf.linalg.normalize(x, axis=-1)[0]",
    "tf.linalg.cross(x, x[:, ::-1])",
    "tf.linalg.pinv(x)",
    "tf.strings.to_number(text)",
    "tf.strings.reduce_join(text, -1) == ''",
    "tf.strings.length(text)",
    "tf.strings.split(text, '.').flat_values == ''",
    "tf.strings.to_hash_bucket_fast(text, 9)",
    "tf.strings.substr(text, 0, 1) == ''",
    "tf.image.convert_image_dtype(x, tf.uint8)",
    "tf.image.adjust_hue(tf.stop_gradient(x), 0.1)",
    "tf.sparse.to_dense(tf.sparse.from_dense(x))",
    "tf.RaggedTensor.from_tensor(x).to_tensor()",
    "tf.shape(tf.random.shuffle(x))",
    "tf.fingerprint(x)",
]


def evaluate(tf, expression, x, y=None):
    names = {"tf": tf, "np": np, "x": x, "y": y, "none": tf.zeros([0], tf.int32)}
    names["ids"] = tf.zeros_like(x, tf.int32)
    if "text" in expression:
        names["text"] = tf.strings.as_string(x)
    if "first" in expression:
        names["first"] = tf.zeros(x.shape[-1], tf.int32)
    if "(square" in expression:  # Positive definite.
        names["square"] = tf.matmul(x, x, transpose_b=True) + tf.eye(x.shape[-2])
    return eval(expression, names)


def value_and_gradients(tf, expression, arrays, weigh):
    """The result, and each input's gradient when the result's is `weigh(its shape)`."""
    inputs = [tf.constant(array) for array in arrays]
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        result = evaluate(tf, expression, *inputs)
    value = np.array(result)
    if value.dtype.kind != "f":
        return [value]
    weights = tf.constant(weigh(value.shape), result.dtype)
    slopes = tape.gradient(result, inputs, weights, unconnected_gradients="zero")
    return [value, *(np.array(tf.convert_to_tensor(slope)) for slope in slopes)]
