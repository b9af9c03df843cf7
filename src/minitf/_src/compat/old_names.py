"""How each namespace of TensorFlow 1 differs from today's. Any other name is the same in both."""

import functools
import importlib
import logging
from collections.abc import Callable
from types import ModuleType
from typing import Any

import minitf
from minitf._src.compat import old_meanings as old, old_resizing
from minitf._src.compat.preamble import API_VERSION, get_logger
from minitf._src.compat.respelling import respelled
from minitf._src.core.aliases import empty_module, mirror, module_or_none

Maker = Callable[[], Any]
ADVICE = "It has TensorFlow 1's spellings of ops, but no sessions, collections or layers."


def _today(path: str) -> Any:
    return functools.reduce(getattr, path.split("."), minitf)


def _moved(space: str, names: str) -> dict[str, Maker]:
    """Names that are now in that namespace. `old>new` has been renamed too."""
    pairs = (each.partition(">") for each in names.split())
    return {
        name: functools.partial(_today, f"{space}.{new or name}".lstrip("."))
        for name, _, new in pairs
    }


def _taking(parameters: str, *paths: str | Callable[..., Any]) -> dict[str, Maker]:
    """Functions that took other parameters: see `respelled`. `old>path` has been renamed too."""
    makers: dict[str, Maker] = {}
    for path in paths:
        if callable(path):
            makers[path.__name__] = functools.partial(respelled, path, path.__name__, parameters)
            continue
        name, _, new = path.rpartition(">")
        name = name or new.rpartition(".")[2]
        makers[name] = lambda new=new, name=name: respelled(_today(new), name, parameters)  # type: ignore[misc]
    return makers


def _given(**values: Any) -> dict[str, Maker]:
    return {name: functools.partial(lambda x: x, value) for name, value in values.items()}


def _lacking(names: str) -> dict[str, Maker]:
    """Names whose function of today would silently do something else."""

    def refuse(name: str) -> None:
        raise AttributeError(f"minitf has {name} only as TensorFlow 2 has it, not in compat.v1.")

    return {name: functools.partial(refuse, name) for name in names.split()}


def _each(prefix: str, names: str) -> list[str]:
    return [prefix + name for name in names.split()]


_REDUCING = "axis keepdims name reduction_indices>axis keep_dims>keepdims"
_REPORTING = "~data summarize message name"
_MATH = {
    **_taking(
        f"input_tensor {_REDUCING}", *_each("reduce_", "all any logsumexp max mean min prod sum")
    ),
    **_taking("input axis name dimension>axis output_type", "argmax", "argmin"),
    **_taking("arr weights minlength maxlength dtype", "math.bincount"),
    **_taking("labels predictions num_classes dtype name weights", "math.confusion_matrix"),
    **_taking(
        """input_tensor>input axis keepdims dtype name reduction_indices>axis keep_dims>keepdims
        input""",
        "math.count_nonzero",
    ),
}
_SCORES = {
    **_taking("logits axis name dim>axis", "nn.softmax", "nn.log_softmax"),
    **_taking("predictions targets k name", "math.in_top_k"),
}
_NORM = _taking("tensor ord axis keepdims name keep_dims>keepdims", "norm")
_ASSERTS = {
    **_taking(
        f"x y {_REPORTING}",
        *_each("debugging.assert_", "equal none_equal greater greater_equal less less_equal"),
    ),
    **_taking(
        f"x {_REPORTING}",
        *_each("debugging.assert_", "negative non_negative positive non_positive"),
    ),
    **_taking(f"x y rtol atol {_REPORTING}", "debugging.assert_near"),
    **_taking(
        "x rank ~data ~summarize message name", *_each("debugging.assert_", "rank rank_at_least")
    ),
    **_taking("x ranks ~data ~summarize message name", "debugging.assert_rank_in"),
    **_taking("tensor name message", "debugging.assert_scalar"),
}
_PARSING = {
    **_taking(
        "serialized features name example_names", "io.parse_example", "io.parse_single_example"
    ),
    **_taking(
        "records record_defaults field_delim use_quote_delim name na_value select_cols",
        "io.decode_csv",
    ),
    **_taking("input_bytes out_type little_endian name bytes>input_bytes", "io.decode_raw"),
}
_RECORD_FILES = _given(
    tf_record_iterator=old.tf_record_iterator, TFRecordCompressionType=old.TFRecordCompressionType
)
_JOINING = {
    **_taking(
        "inputs axis keep_dims>keepdims separator name reduction_indices>axis keepdims",
        "strings.reduce_join",
    ),
    **_taking("input pos len name unit", "strings.substr"),
}
_TO_NUMBER = "string_tensor>input out_type name input"
_TO_BUCKET = "string_tensor>input num_buckets name input"
_SEEDING = {
    **_moved("random", "set_random_seed>set_seed"),
    **_taking("logits num_samples seed name output_dtype>dtype", "multinomial>random.categorical"),
}
_POISSON = "lam shape dtype seed name"
_PATCHES = _taking(
    "images ksizes>sizes strides rates padding name sizes",
    "extract_image_patches>image.extract_patches",
)
_BLOCKS = _taking("input block_size name data_format", "nn.depth_to_space", "nn.space_to_depth")
_SPARSE_CONCAT = "axis sp_inputs name expand_nonconcat_dim>expand_nonconcat_dims concat_dim>axis"
_SPARSE_REDUCING = "sp_input axis keepdims reduction_axes>axis keep_dims>keepdims"

_TOP = {
    **_MATH,
    **_NORM,
    **_ASSERTS,
    **_PARSING,
    **_JOINING,
    **_SEEDING,
    **_PATCHES,
    **_BLOCKS,
    **_moved(
        "",
        """lin_space>linspace reverse_v2>reverse where_v2>where py_func>numpy_function
        tensor_scatter_add>tensor_scatter_nd_add tensor_scatter_sub>tensor_scatter_nd_sub
        tensor_scatter_update>tensor_scatter_nd_update""",
    ),
    **_moved(
        "math",
        """accumulate_n angle ceil conj cumprod digamma div_no_nan>divide_no_nan erf erfc expm1
        floordiv floor_div>floordiv floormod mod imag invert_permutation is_finite is_inf is_nan
        lgamma log log1p log_sigmoid logical_xor real reciprocal rint rsqrt squared_difference
        segment_max segment_mean segment_min segment_prod segment_sum unsorted_segment_max
        unsorted_segment_mean unsorted_segment_min unsorted_segment_prod unsorted_segment_sum""",
    ),
    **_moved(
        "linalg",
        """cholesky cross diag>tensor_diag diag_part>tensor_diag_part global_norm qr svd trace
        matrix_band_part>band_part matrix_determinant>det matrix_diag>diag
        matrix_diag_part>diag_part matrix_inverse>inv matrix_set_diag>set_diag matrix_solve>solve
        matrix_transpose self_adjoint_eig>eigh""",
    ),
    **_moved(
        "io",
        """FixedLenFeature FixedLenSequenceFeature SparseFeature VarLenFeature decode_base64
        decode_compressed encode_base64 matching_files parse_single_sequence_example parse_tensor
        read_file serialize_tensor write_file""",
    ),
    **_moved(
        "random",
        """random_gamma>gamma random_normal>normal random_shuffle>shuffle random_uniform>uniform
        truncated_normal""",
    ),
    **_moved(
        "strings",
        """regex_replace string_join>join string_strip>strip
        string_to_hash_bucket_fast>to_hash_bucket_fast
        string_to_hash_bucket_strong>to_hash_bucket_strong""",
    ),
    **_moved(
        "sparse",
        """sparse_fill_empty_rows>fill_empty_rows sparse_reorder>reorder sparse_reshape>reshape
        sparse_reset_shape>reset_shape sparse_retain>retain sparse_slice>slice
        sparse_tensor_dense_matmul>sparse_dense_matmul sparse_tensor_to_dense>to_dense
        sparse_to_indicator>to_indicator sparse_transpose>transpose""",
    ),
    **_moved("signal", "fft fft2d ifft ifft2d"),
    **_moved("debugging", "assert_integer assert_type check_numerics is_numeric_tensor"),
    **_moved("compat", "dimension_at_index dimension_value"),
    **_moved("image", "random_crop"),
    **_moved("errors", "OpError"),
    **_taking("input dimension>axis output_type name", "arg_max>argmax", "arg_min>argmin"),
    **_taking("tensor mask name axis", "boolean_mask"),
    **_taking("value dtype shape name verify_shape", "constant"),
    **_taking("value dtype name preferred_dtype>dtype_hint dtype_hint", "convert_to_tensor"),
    **_taking("input axis name dim>axis", "expand_dims"),
    **_taking("params indices ~validate_indices name axis batch_dims", "gather"),
    **_taking("params indices name batch_dims", "gather_nd"),
    **_taking("tensor>input dtype name ~optimize", "ones_like", "zeros_like"),
    **_taking("tensor paddings mode name constant_values", "pad"),
    **_taking(
        "input seq_lengths seq_axis batch_axis name seq_dim>seq_axis batch_dim>batch_axis",
        "reverse_sequence",
    ),
    **_taking("input name out_type", "shape", "size"),
    **_taking("input axis name squeeze_dims>axis", "squeeze"),
    **_taking("a perm name conjugate", "transpose"),
    **_taking(_TO_NUMBER, "string_to_number>strings.to_number"),
    **_taking(_TO_BUCKET, "string_to_hash_bucket>strings.to_hash_bucket"),
    **_taking(_POISSON, "random_poisson>random.poisson"),
    **_taking(_SPARSE_CONCAT, "sparse_concat>sparse.concat"),
    **_taking(_SPARSE_REDUCING, "sparse_reduce_sum>sparse.reduce_sum"),
    **_taking("pred true_fn false_fn strict name fn1>true_fn fn2>false_fn", old.cond),
    **_taking(
        """cond body loop_vars shape_invariants ~parallel_iterations back_prop ~swap_memory name
        maximum_iterations return_same_structure""",
        old.while_loop,
    ),
    **_taking("source sep skip_empty delimiter>sep result_type name", old.string_split),
    **_given(
        VERSION=API_VERSION,
        __version__=API_VERSION,
        Print=old.Print,
        assign=old.assigning("assign"),
        assign_add=old.assigning("assign_add"),
        assign_sub=old.assigning("assign_sub"),
        batch_gather=old.batch_gather,
        div=old.div,
        name_scope=old.name_scope,
        sparse_to_dense=old.sparse_to_dense,
        to_double=old.cast_to(minitf.float64),
        to_float=old.cast_to(minitf.float32),
        to_int32=old.cast_to(minitf.int32),
        to_int64=old.cast_to(minitf.int64),
        where=old.where,
        executing_eagerly_outside_functions=lambda: True,
    ),
    **_given(
        **dict.fromkeys(
            _each("enable_", "control_flow_v2 eager_execution resource_variables v2_behavior"),
            old.already_so,
        ),
        **dict.fromkeys(
            ["Session", "InteractiveSession", "disable_eager_execution", "disable_v2_behavior"],
            old.needs_sessions,
        ),
    ),
    **_lacking("batch_to_space space_to_batch tuple"),
    "to_bfloat16": lambda: old.cast_to(_today("bfloat16")),
    "app": lambda: importlib.import_module("absl.app"),
    "flags": lambda: importlib.import_module("absl.flags"),
}

_LOGGER = get_logger()
_CHANGES: dict[str, dict[str, Maker]] = {
    "data": _given(
        get_output_shapes=old.of_each_spec("shape"),
        get_output_types=old.of_each_spec("dtype"),
        make_initializable_iterator=old.needs_sessions,
        make_one_shot_iterator=old.make_one_shot_iterator,
    ),
    "debugging": {
        **_ASSERTS,
        **_moved("math", "is_finite is_inf is_nan"),
        **_taking("t>x msg>message name x message", "debugging.assert_all_finite"),
    },
    "gfile": _moved(
        "io.gfile",
        """Copy>copy DeleteRecursively>rmtree Exists>exists FastGFile>GFile GFile Glob>glob
        IsDirectory>isdir ListDirectory>listdir MakeDirs>makedirs MkDir>mkdir Open>GFile
        Remove>remove Rename>rename Stat>stat Walk>walk""",
    ),
    "image": {
        **_PATCHES,
        **_moved(
            "image",
            "resize_image_with_crop_or_pad>resize_with_crop_or_pad transpose_image>transpose",
        ),
        **_taking(
            "image boxes box_ind>box_indices crop_size method extrapolation_value name box_indices",
            "image.crop_and_resize",
        ),
        **_taking(
            """image_size bounding_boxes seed ~seed2 min_object_covered aspect_ratio_range
            area_range max_attempts use_image_if_no_bounding_boxes name""",
            "image.sample_distorted_bounding_box",
        ),
        **_given(
            ResizeMethod=old_resizing.ResizeMethod,
            resize=old_resizing.resize_images,
            resize_images=old_resizing.resize_images,
            resize_area=old_resizing.resizing_by("area"),
            resize_bicubic=old_resizing.resizing_by("bicubic"),
            resize_bilinear=old_resizing.resizing_by("bilinear"),
            resize_nearest_neighbor=old_resizing.resizing_by("nearest"),
        ),
        **_lacking("draw_bounding_boxes extract_glimpse resize_with_pad"),
    },
    "io": {**_PARSING, **_RECORD_FILES, **_lacking("serialize_many_sparse serialize_sparse")},
    "linalg": {**_NORM, **_moved("linalg", "transpose>matrix_transpose")},
    "logging": _given(
        **{level: getattr(logging, level) for level in ["DEBUG", "INFO", "WARN", "ERROR", "FATAL"]},
        **{verb: getattr(_LOGGER, verb) for verb in ["debug", "info", "warning", "error", "log"]},
        fatal=_LOGGER.critical,
        get_verbosity=_LOGGER.getEffectiveLevel,
        set_verbosity=_LOGGER.setLevel,
        warn=_LOGGER.warning,
    ),
    "math": {**_MATH, **_SCORES},
    "nn": {
        **_SCORES,
        **_BLOCKS,
        **_moved("random", "log_uniform_candidate_sampler uniform_candidate_sampler"),
        **_taking("x keep_prob noise_shape seed name rate", old.dropout),
        **_taking("x axes shift name keep_dims>keepdims keepdims", "nn.moments"),
        **_taking("features name axis", "nn.crelu"),
        **_taking(
            "params ids ~partition_strategy name ~validate_indices max_norm", "nn.embedding_lookup"
        ),
        **_taking(
            "labels logits axis name dim>axis",
            "softmax_cross_entropy_with_logits_v2>nn.softmax_cross_entropy_with_logits",
        ),
        **_taking(
            "value>input ksize strides padding data_format name input", "nn.avg_pool", "nn.max_pool"
        ),
        **_taking(
            """input filter>filters strides padding ~use_cudnn_on_gpu data_format dilations name
            filters""",
            "nn.conv2d",
        ),
        **_taking(
            """value>input filters stride padding ~use_cudnn_on_gpu data_format name input
            dilations""",
            "nn.conv1d",
        ),
        **_taking(
            "input filter strides padding rate>dilations name data_format dilations",
            "nn.depthwise_conv2d",
        ),
        **_taking(
            """value>input filter>filters output_shape strides padding data_format name input
            filters dilations""",
            "nn.conv2d_transpose",
            "nn.conv3d_transpose",
        ),
        **_taking(
            """input ksize strides padding data_format Targmax>output_dtype name output_dtype
            include_batch_in_index""",
            "nn.max_pool_with_argmax",
        ),
        **_lacking(
            """conv3d convolution dilation2d embedding_lookup_sparse erosion2d nce_loss pool
            safe_embedding_lookup_sparse sampled_softmax_loss separable_conv2d
            softmax_cross_entropy_with_logits space_to_batch sufficient_statistics
            weighted_moments"""
        ),
    },
    "python_io": {**_RECORD_FILES, **_moved("io", "TFRecordOptions TFRecordWriter")},
    "random": {**_SEEDING, **_taking(_POISSON, "random.poisson")},
    "sets": _moved(
        "sets",
        "set_difference>difference set_intersection>intersection set_size>size set_union>union",
    ),
    "sparse": {
        **_moved("sparse", "matmul>sparse_dense_matmul"),
        **_taking(_SPARSE_CONCAT, "sparse.concat"),
        **_taking(_SPARSE_REDUCING, "sparse.reduce_max", "sparse.reduce_sum"),
        **_lacking("segment_mean segment_sqrt_n segment_sum"),
    },
    "strings": {
        **_JOINING,
        **_taking("input name unit", "strings.length"),
        **_taking(_TO_NUMBER, "strings.to_number"),
        **_taking(_TO_BUCKET, "strings.to_hash_bucket"),
        **_taking("input sep maxsplit result_type source>input name", old.split),
    },
}


@functools.cache
def old_namespace(path: str) -> ModuleType | None:
    """`compat.v1.<path>`, if there is one."""
    today = None if path.startswith("_") else module_or_none(f"minitf.{path}")
    if path not in _CHANGES:
        return today
    return mirror(empty_module(f"minitf.compat.v1.{path}"), today, _CHANGES[path], ADVICE)


TOP = _TOP | {path: functools.partial(old_namespace, path) for path in _CHANGES}
