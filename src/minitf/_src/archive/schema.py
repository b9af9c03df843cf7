"""The stored format: all that a file may hold. Entries, and fields with defaults, are only added.

`stored(name, fields, **defaults)` gives the name in files, the fields in their order, and what a
field means when a file leaves it out. `archive/entries.py` says what `also` can add.
"""

import math

import numpy as np

from minitf._src.archive.entries import ENTRIES as ENTRIES, Built, Either, Many, stored
from minitf._src.core import dtypes

ANY_LENGTH = Built("Bounds", low=0, high=math.inf)

# Functions, cursors, and the parts of stages and ops.

stored("AsWritten", "dataset")
stored("BatchSizes", "runs is_ordered", runs=(), is_ordered=True)
stored("Bounds", "low high")
stored("Chunk", "columns count failures", failures=None)
stored("Cluster").also(has_identity=True)
stored(
    "Cursor",
    "dataset run path position state is_ended has_jumped pending inputs offset",
    path=0,
    position=0,
    state=None,
    is_ended=False,
    has_jumped=False,
    pending=[],
    inputs={},
    offset=0,
).also(state_of="dataset")
stored("Cycle", "open turn taken", turn=0, taken=0)
stored("DatasetSpec", "element_spec dataset_shape bounds", dataset_shape=(), bounds=ANY_LENGTH)
stored("Dialect", "delimiter has_quotes na_value", delimiter=b",", has_quotes=True, na_value=b"")
stored("Epochs", "key advances count", advances=True, count=0).also(
    unhashed="key count", has_identity=True
)
stored("Failure", "error is_fault", is_fault=False)
stored(
    "FilePlace",
    "file offset ending line rows mark",
    file=0,
    offset=0,
    ending=b"\n",
    line=1,
    rows=0,
    mark=None,
)
stored("FixedLayout", "key dtype shape")
stored("FunctionDef", "name nodes specs inputs outputs keyed", keyed=False).also(unhashed="name")
stored("Group", "size parts count", count=0)
stored("HashTable", "keys values")
stored("IndexedSlicesSpec", "shape dtype indices_dtype dense_shape_dtype indices_shape")
stored("IteratorSpec", "element_spec")
stored("Layout", "key dtype")
stored("OpenRows", "columns spare waiting")
stored("OptionalSpec", "element_spec")
stored("PaddedLayout", "key dtype shape")
stored("PaddedStepsLayout", "key dtype shape allow_missing")
stored("Progress", "offsets pieces size", size=1)
stored("RaggedLayout", "key dtype splits_dtype")
stored("RaggedStepsLayout", "key dtype splits_dtype")
stored("RaggedTensorSpec", "shape dtype ragged_rank row_splits_dtype")
stored("Reservoir", "held last_order", held=None, last_order=None)
stored("Shelf").also(has_identity=True, now="CacheSlot")
stored("Signature", "arguments results captured")
stored("SparseLayout", "key dtype")
stored("SparseStepsLayout", "key dtype")
stored("SparseTensorSpec", "shape dtype")
stored("StepsLayout", "key dtype")
stored("Store", "chunks edges loose loose_bytes is_sound", loose_bytes=0, is_sound=True)
stored("Table", "dialect columns most_fields")
stored("Turns", "held slots turn taken", turn=0, taken=0)
stored("TensorArraySpec", "element_shape dtype dynamic_size infer_shape size", size=None)
stored("TensorList", "size blocks")
stored("Traced", "function signature")
stored("VariableCell", "value spec trainable is_random_state", is_random_state=False).also(
    unhashed="value is_random_state", has_identity=True
)
stored("Versions")

# Stages.

stored("ArrowDataset", "table defaults length")
stored("AssertCardinalityDataset", "source cardinality")
stored("BatchDataset", "source batch_size drop_remainder")
stored("CSVDataset", "filenames compression_type table defaults header_rows doubts_header").also(
    state="FilePlace"
)
stored("CacheDataset", "source shelf").also(state=("Store", bool), renamed={"shelf": "slot"})
stored("ChunkDataset", "chunk output_specs")
stored("ConcatenateDataset", "source another").also(state=Either(None, Many("Cursor")))
stored("CounterDataset", "start_value step dtype")
stored("DirectedInterleaveDataset", "selector sources stop_on_empty_dataset reaches_all")
stored("DistributedDataset", "source cluster").also(state=Either(None, "Progress"))
stored("EvenShardDataset", "source num_shards index pads")
stored(
    "ExpandByTurnsDataset", "source copies has_paths cycle_length block_length", has_paths=False
).also(state="Turns")
stored("ExpandDataset", "source copies has_paths", has_paths=False).also(state=int)
stored("FeedDataset", "source")
stored("FileCacheDataset", "source path makes_folder level", makes_folder=False, level=0).also(
    unhashed="level", state=Either(None, str)
)
stored(
    "FilterDataset",
    "key each_iteration epochs source f other_arguments num_parallel_calls is_vectorised",
    key=None,
    each_iteration=True,
    epochs=None,
    num_parallel_calls=1,
    is_vectorised=False,
).also(unhashed="key")
stored(
    "FixedLengthRecordDataset", "filenames compression_type record_bytes header_bytes footer_bytes"
).also(state="FilePlace")
stored(
    "FlatMapDataset",
    "key each_iteration epochs source f other_arguments num_parallel_calls is_vectorised inner",
    key=None,
    each_iteration=True,
    epochs=None,
    num_parallel_calls=1,
    is_vectorised=False,
).also(unhashed="key", state=Either(None, "Cursor"))
stored("GatherDataset", "source indices")
stored("GeneratorDataset", "generator args signature")
stored("GroupByWindowDataset", "source").also(state={int: "Group"})
stored("IgnoreErrorsDataset", "source log_warning")
stored("IndexedTFRecordDataset", "filenames starts ends checksums")
stored(
    "InterleaveDataset",
    "key each_iteration epochs source f other_arguments num_parallel_calls is_vectorised inner "
    "cycle_length block_length",
    key=None,
    each_iteration=True,
    epochs=None,
    num_parallel_calls=1,
    is_vectorised=False,
).also(unhashed="key", state="Cycle")
stored("ItemDataset", "items length signature")
stored("ListDataset", "tensors output_specs")
stored("LoadDataset", "path output_specs length sizes shard stamp", shard=None, stamp=None).also(
    unhashed="stamp"
)
stored(
    "MapDataset",
    "key each_iteration epochs source f other_arguments num_parallel_calls is_vectorised "
    "preserve_cardinality use_inter_op_parallelism output_specs keeps_rows",
    key=None,
    each_iteration=True,
    epochs=None,
    num_parallel_calls=1,
    is_vectorised=False,
    preserve_cardinality=True,
    use_inter_op_parallelism=True,
    output_specs=None,
    keeps_rows=None,
).also(unhashed="key")
stored("OpaqueDataset", "output_specs length sizes", length=ANY_LENGTH, sizes=None)
stored("OptionsDataset", "source settings")
stored("PackDataset", "source names lengths bins truncate").also(state="OpenRows")
stored("PaddedBatchDataset", "source batch_size drop_remainder padded_shapes padding_values")
stored(
    "ParquetDataset",
    "filenames columns defaults output_specs file_stamps first_groups group_lengths versions",
).also(unhashed="versions")
stored(
    "PermutationDataset",
    "key each_iteration epochs seed has_seed global_salt length",
    key=None,
    each_iteration=True,
    epochs=None,
    seed=0,
    has_seed=False,
    global_salt=0,
).also(unhashed="key")
stored("PrefetchDataset", "source buffer_size").also(state=Many("Chunk"))
stored(
    "RandomDataset",
    "key each_iteration epochs seed has_seed global_salt",
    key=None,
    each_iteration=True,
    epochs=None,
    seed=0,
    has_seed=False,
    global_salt=0,
).also(unhashed="key")
stored("RangeDataset", "start_value step dtype stop")
stored("ReadWholeDataset", "source")
stored("RepeatDataset", "source count").also(state=[int, int])
stored(
    "ScanDataset",
    "key each_iteration epochs source f other_arguments num_parallel_calls is_vectorised "
    "initial_state",
    key=None,
    each_iteration=True,
    epochs=None,
    num_parallel_calls=1,
    is_vectorised=False,
).also(unhashed="key", state=Many(np.ndarray))
stored("ShardDataset", "source num_shards index")
stored(
    "ShuffleDataset",
    "key each_iteration epochs seed has_seed global_salt source buffer_size",
    key=None,
    each_iteration=True,
    epochs=None,
    seed=0,
    has_seed=False,
    global_salt=0,
).also(unhashed="key", state="Reservoir")
stored("SkipDataset", "source count").also(state=int)
stored(
    "SnapshotDataset", "source path makes_folder named_after level", named_after=None, level=0
).also(unhashed="named_after level", state=Either(None, (str, bool)))
stored(
    "StackedWindowDataset",
    "source size shift stride drop_remainder leaf_widths components output_specs",
).also(state=int)
stored("TFRecordDataset", "filenames compression_type").also(state="FilePlace")
stored("TakeDataset", "source count")
stored(
    "TakeWhileDataset",
    "key each_iteration epochs source f other_arguments num_parallel_calls is_vectorised",
    key=None,
    each_iteration=True,
    epochs=None,
    num_parallel_calls=1,
    is_vectorised=False,
).also(unhashed="key")
stored("TensorDataset", "components")
stored("TensorSliceDataset", "components")
stored("TextLineDataset", "filenames compression_type").also(state="FilePlace")
stored("UnbatchDataset", "source sizes", sizes=None)
stored("UniqueDataset", "source").also(state={tuple: None})
stored("WindowDataset", "source size shift stride drop_remainder leaf_widths").also(state=int)
stored("ZipDataset", "sources")

# Ops.

stored("Abs")
stored("Acos")
stored("Acosh")
stored("AddPatches", "strides dilations padding")
stored("AddV2")
stored("AdjustContrastv2")
stored("AdjustHue")
stored("AdjustSaturation")
stored("All", "axes keepdims", axes=None, keepdims=False)
stored("Angle")
stored("Any_", "axes keepdims", axes=None, keepdims=False)
stored("ArgMax", "axis output_type")
stored("ArgMin", "axis output_type")
stored("ArgSort", "descending", descending=False)
stored("AsString", "fill width precision notation", fill="", width=-1, precision=-1, notation="f")
stored("Asin")
stored("Asinh")
stored("AssignAddVariableOp")
stored("AssignSubVariableOp")
stored("AssignVariableOp")
stored("Atan")
stored("Atan2")
stored("Atanh")
stored("BesselI0")
stored("BesselI0e")
stored("BesselI1")
stored("BesselI1e")
stored("Betainc")
stored("Bitcast", "dtype")
stored("BitwiseAnd")
stored("BitwiseOr")
stored("BitwiseXor")
stored("BooleanMask", "axis", axis=0)
stored("BoxColumns")
stored("BoxTensors")
stored("BoxesToNested", "values ragged_rank")
stored("BoxesToRagged", "values")
stored("BoxesToSparse", "dtype rank")
stored("BroadcastArgs")
stored("BroadcastLike")
stored("BroadcastPositions")
stored("BroadcastTo", "batch_dims", batch_dims=0)
stored("BytesSplit")
stored("Case", "branches takes is_if", is_if=False)
stored("Cast", "dtype")
stored("Ceil")
stored("Check", "parts summarize itemwise rows", summarize=3, itemwise=False, rows=())
stored("CheckRowSplits")
stored("CheckSameRows")
stored("Cholesky")
stored("CollectFromBoxes", "place")
stored("ColumnPositions")
stored("ColumnToRagged")
stored("Complex")
stored("ComplexAbs")
stored("ComplexMul")
stored("ConcatV2", "axis")
stored("Conj")
stored("Const", "value")
stored("Cos")
stored("Cosh")
stored("CropAndResize", "method fill")
stored("Cumprod", "axis exclusive reverse")
stored("Cumsum", "axis exclusive reverse")
stored("CumulativeLogsumexp", "axis exclusive reverse")
stored("CustomGradient", "count backward is_found", is_found=())
stored("CutList", "kind key")
stored("CutLists", "kind key")
stored("DatasetCardinality")
stored("DatasetToSingleElement", "specs")
stored("DecodeBase64")
stored("DecodeCSV", "table")
stored("DecodeCompressed", "compression_type")
stored(
    "DecodeImage",
    "channels dtype frames formats ratio fast_dct fancy_upscaling recovers_cut least_share",
    dtype=dtypes.uint8,
    frames="only",
    formats=("JPEG", "PNG", "GIF"),
    ratio=1,
    fast_dct=True,
    fancy_upscaling=True,
    recovers_cut=False,
    least_share=1.0,
)
stored("DecodeJSONExample")
stored("DecodeProtoV2", "descriptors message_type field_names output_types is_text", is_text=False)
stored("DecodeRaw", "out_type little_endian fixed_length", little_endian=True, fixed_length=None)
stored("DecodeRawColumn", "op")
stored("DecodeWav", "channels samples")
stored("DenseBoxesToSparse", "dtype")
stored("DepthwiseConv", "strides dilations padding")
stored("DeserializeManySparse", "dtype rank", rank=None)
stored("DivNoNan")
stored("DrawBoundingBoxes")
stored("DrawClasses", "distribution count unique")
stored("DrawKey", "salt has_own_seed")
stored("EagerPyFunc", "function specs has_gradient", has_gradient=True)
stored("EncodeBase64", "pad", pad=False)
stored("Eig")
stored(
    "EncodeCodePoints",
    "encoding errors replacement_char",
    encoding="UTF-8",
    errors="replace",
    replacement_char=65533,
)
stored("EncodeJpeg", "channels options", channels=(1, 3), options=())
stored("EncodePng", "compression")
stored("EncodeWav")
stored("EnsureShape", "shape")
stored("Equal")
stored("Erf")
stored("Erfc")
stored("Erfinv")
stored("Exp")
stored("ExpandDims", "axis")
stored("Expm1")
stored("ExtractJpegShape", "dtype")
stored("ExtractWindow", "only kept_axes", only=None, kept_axes=1)
stored("FFT", "rank is_inverse")
stored("Fill")
stored("FitLastAxes")
stored("FlipImages", "axis")
stored("Fingerprint")
stored("Floor")
stored("FloorDiv")
stored("FloorMod")
stored("FoldInto")
stored("FoldKey", "salts")
stored("Frame", "pad_end")
stored("GatherNd", "batch_dims", batch_dims=0)
stored("GatherV2", "axis batch_dims", axis=0, batch_dims=0)
stored("GivenAxes", "op")
stored("GivenAxesGrad", "op count")
stored("Greater")
stored("GreaterEqual")
stored("HSVToRGB")
stored("HashCrosses", "num_buckets key")
stored("IRFFT", "rank")
stored("Identity")
stored("Igamma")
stored("IgammaGradA")
stored("Igammac")
stored("Imag")
stored("ImageProjectiveTransform", "interpolation fill_mode")
stored("IndexShuffle")
stored("Invert")
stored("IsFinite")
stored("IsInf")
stored("IsJpeg")
stored("IsNan")
stored("IteratorGetNext", "specs")
stored("IteratorGetNextAsOptional", "specs")
stored("JoinRaggedRows", "separator", separator=b"")
stored("JoinedRowPositions")
stored("KaiserWindow")
stored("LeftShift")
stored("Less")
stored("LessEqual")
stored("Lgamma")
stored("Log")
stored("Log1p")
stored("LogMatrixDeterminant")
stored("LogSoftmax", "axis", axis=-1)
stored("LogicalAnd")
stored("LogicalNot")
stored("LogicalOr")
stored("LogicalXor")
stored("LookupTableFindV2", "table num_oov_buckets", num_oov_buckets=0)
stored("Lu", "index_type", index_type=dtypes.int32)
stored("MakeDataset", "kind fixed slots")
stored("MakeIterator", "structure")
stored("MakeNamedCache")
stored("MapDefun", "f batched")
stored("MatMul", "transpose_a transpose_b", transpose_a=False, transpose_b=False)
stored("MatchingFiles", "must_match", must_match=False)
stored("MatrixDeterminant")
stored("MatrixDiagPart", "k", k=0)
stored("MatrixExponential")
stored("MatrixInverse")
stored("MatrixLogarithm")
stored("MatrixSetDiag", "k", k=0)
stored("MatrixSolve")
stored("MatrixSquareRoot")
stored("Max", "axes keepdims", axes=None, keepdims=False)
stored("MaxPool", "strides dilations padding")
stored("Maximum")
stored("Mean", "axes keepdims", axes=None, keepdims=False)
stored("Min", "axes keepdims", axes=None, keepdims=False)
stored("Minimum")
stored("MirrorPad", "repeats_edge")
stored("MoveAxis", "source destination")
stored("Mul")
stored("MulNoNan")
stored("Multinomial", "dtype")
stored("Ndtri")
stored("Neg")
stored("NestedToBoxes")
stored("NonMaxSuppression", "measure")
stored("NextAfter")
stored("NotEqual")
stored("OneHot", "axis", axis=-1)
stored("OptionalGetValue")
stored("OverlapAndAdd")
stored("Pack", "axis", axis=0)
stored("PadV2")
stored("PaddedPositions")
stored("ParameterizedTruncatedNormal", "dtype")
stored("ParseExample", "layouts rank")
stored("ParseExampleColumns", "parse")
stored("ParseTensor", "out_type")
stored("PartitionedCall", "f")
stored("Patches", "strides dilations padding")
stored("Placeholder", "spec captured_value", captured_value=None)
stored("Polygamma", "order")
stored("Pow")
stored("PrintV2", "parts summarize stream forms")
stored("Prod", "axes keepdims", axes=None, keepdims=False)
stored("RFFT", "rank")
stored("Qr", "full_matrices", full_matrices=False)
stored("RGBToHSV")
stored("RaggedRange")
stored("RaggedToBoxes")
stored("RaggedToColumn")
stored("RandomBinomial", "dtype")
stored("RandomCropStart")
stored("RandomGamma", "dtype")
stored("RandomPoisson", "dtype")
stored("RandomShuffle")
stored("RandomStandardNormal", "dtype")
stored("RandomUniform", "dtype")
stored("RandomUniformFullInt", "dtype")
stored("RandomUniformInt", "dtype")
stored("Range")
stored("Rank", "out_type", out_type=dtypes.int32)
stored("ReadFile")
stored("ReadVariableOp", "spec")
stored("Real")
stored("RealDiv")
stored("Reciprocal")
stored("ReduceJoin", "axes keepdims separator", keepdims=False, separator=b"")
stored("ReduceRaggedRows", "kind")
stored("RegexFullMatch")
stored("RegexReplace", "replace_global", replace_global=True)
stored("Relu")
stored("Relu6")
stored("Repeat", "axis")
stored("RepeatRows")
stored("Reshape", "batch_dims", batch_dims=0)
stored("ReshapeRows", "shape")
stored("Resize", "method antialias")
stored("ResizeGrad", "method antialias")
stored("ResourceScatter", "combine")
stored("ReverseV2", "axes")
stored("RightShift")
stored("Rint")
stored("RngReadAndSkip", "size")
stored("Rot90")
stored("Round")
stored("RowEditDistances")
stored("RowIds")
stored("RowKeys")
stored("RowSplitsFromIds")
stored("RowSplitsFromLengths")
stored("Rsqrt")
stored("SampleDistortedBoundingBox", "aspect_ratios areas max_attempts allows_no_boxes")
stored("SaturatePixels", "dtype")
stored("Scatter", "combine is_batched", is_batched=False)
stored("SearchSorted", "is_right out_type batch_dims", batch_dims=0)
stored("SeedToKey", "batch_dims", batch_dims=0)
stored("SelectV2")
stored("SelfAdjointEigV2")
stored("SerializeManySparse")
stored("SerializeTensor")
stored("Shape", "out_type", out_type=dtypes.int32)
stored("ShareAmongBoxes", "place")
stored("Sigmoid")
stored("Sign")
stored("Sin")
stored("Sinh")
stored("Size", "out_type", out_type=dtypes.int32)
stored("Slice")
stored("SmallEnoughToCopy")
stored("SmallEnoughToSplit")
stored("SnapshotVariable")
stored("Softmax", "axis", axis=-1)
stored("Softplus")
stored("Sort", "descending", descending=False)
stored("SortedDistinct")
stored("SparseColumnsToDense", "validate_indices row")
stored("SparseOrder")
stored("SparseRowSplits")
stored("SparseSoftmaxCrossEntropyWithLogits")
stored("SparseToBoxes")
stored("SparseToDense", "validate_indices", validate_indices=True)
stored("Split", "num axis")
stored("SplitsToColumn")
stored("Sqrt")
stored("Square")
stored("Squeeze", "axes", axes=())
stored("StandardizeImages")
stored("StateToKey")
stored("Stft", "frame_step fft_length pad_end")
stored("StopGradient")
stored("StretchUnit")
stored("StridedSlice", "key")
stored("StridedSliceGrad", "key")
stored("StringJoin", "separator", separator=b"")
stored("StringLength", "unit", unit="BYTE")
stored("StringLower", "encoding", encoding="")
stored(
    "StringNGrams",
    "widths separator pads pad_width preserve_short_sequences pads_empty_rows",
    separator=b" ",
    pads=(b"", b""),
    pad_width=0,
    preserve_short_sequences=False,
    pads_empty_rows=False,
)
stored("StringSplitV2", "sep maxsplit", sep=b"", maxsplit=-1)
stored("StringStrip")
stored("StringToHashBucket", "num_buckets")
stored("StringToHashBucketFast", "num_buckets")
stored("StringToHashBucketStrong", "num_buckets key", key=(0, 0))
stored("StringToNumber", "out_type")
stored("StringUpper", "encoding", encoding="")
stored("Sub")
stored("Substr", "unit", unit="BYTE")
stored("Sum", "axes keepdims", axes=None, keepdims=False)
stored("SumLike")
stored("Summarize", "edge", edge=3)
stored("Svd", "full_matrices", full_matrices=False)
stored("Tan")
stored("Tanh")
stored("TensorListAdd")
stored("TensorListConcat", "spec item_length", item_length=None).also(unhashed="item_length")
stored("TensorListFromTensor")
stored("TensorListGetItem", "spec")
stored("TensorListLength")
stored("TensorListReserve")
stored("TensorListSetItem", "grows")
stored("TensorListSplitLike")
stored("TensorListStack", "spec")
stored("Tile")
stored("Timestamp")
stored("Transpose", "perm", perm=None)
stored("TruncateDiv")
stored("TruncateMod")
stored("TruncatedNormal", "dtype")
stored("UnboxColumns", "specs")
stored("UnboxTensors", "specs")
stored(
    "UnicodeDecode",
    "encoding errors replacement_char replace_control_characters",
    encoding="utf-8",
    errors="replace",
    replacement_char=65533,
    replace_control_characters=False,
)
stored(
    "UnicodeOffsets",
    "encoding errors replacement_char replace_control_characters",
    encoding="utf-8",
    errors="replace",
    replacement_char=65533,
    replace_control_characters=False,
)
stored("UnicodeScript")
stored(
    "UnicodeTranscode",
    "encoding errors replacement_char replace_control_characters output_encoding",
    encoding="utf-8",
    errors="replace",
    replacement_char=65533,
    replace_control_characters=False,
    output_encoding="UTF-8",
)
stored("UniqueWithCounts", "out_idx")
stored("Unpack", "num axis", axis=0)
stored("UnravelIndex")
stored("Unreduce", "axes keepdims", axes=None, keepdims=False)
stored("UnsortedSegmentJoin", "separator", separator=b"")
stored("UnsortedSegmentMax", "batch_dims", batch_dims=0)
stored("UnsortedSegmentMin", "batch_dims", batch_dims=0)
stored("UnsortedSegmentProd", "batch_dims", batch_dims=0)
stored("UnsortedSegmentSum", "batch_dims", batch_dims=0)
stored("ValueIfSet", "complaint")
stored("Where")
stored("While", "cond body")
stored("WriteFile")
stored("Zeta")
