"""`tf.data.experimental`."""

from minitf._src.core.namespaces import publish
from minitf._src.data.api.csv_datasets import (
    CsvDataset as CsvDataset,
    make_csv_dataset as make_csv_dataset,
)
from minitf._src.data.api.experimental import (
    Counter as Counter,
    RandomDataset as RandomDataset,
    assert_cardinality as assert_cardinality,
    at as at,
    bucket_by_sequence_length as bucket_by_sequence_length,
    cardinality as cardinality,
    choose_from_datasets as choose_from_datasets,
    dense_to_ragged_batch as dense_to_ragged_batch,
    dense_to_sparse_batch as dense_to_sparse_batch,
    enumerate_dataset as enumerate_dataset,
    from_list as from_list,
    from_variant as from_variant,
    get_next_as_optional as get_next_as_optional,
    get_single_element as get_single_element,
    get_structure as get_structure,
    group_by_window as group_by_window,
    ignore_errors as ignore_errors,
    load as load,
    pad_to_cardinality as pad_to_cardinality,
    rejection_resample as rejection_resample,
    sample_from_datasets as sample_from_datasets,
    save as save,
    scan as scan,
    snapshot as snapshot,
    take_while as take_while,
    to_variant as to_variant,
    unbatch as unbatch,
    unique as unique,
)
from minitf._src.data.api.iterators import Optional as Optional
from minitf._src.data.api.older import (
    Reducer as Reducer,
    copy_to_device as copy_to_device,
    group_by_reducer as group_by_reducer,
    make_batched_features_dataset as make_batched_features_dataset,
    map_and_batch as map_and_batch,
    parallel_interleave as parallel_interleave,
    parse_example_dataset as parse_example_dataset,
    prefetch_to_device as prefetch_to_device,
    shuffle_and_repeat as shuffle_and_repeat,
)
from minitf._src.data.api.record_writer import TFRecordWriter as TFRecordWriter
from minitf._src.data.api.sql import SqlDataset as SqlDataset
from minitf._src.data.api.tables import (
    DatasetInitializer as DatasetInitializer,
    index_table_from_dataset as index_table_from_dataset,
    table_from_dataset as table_from_dataset,
)
from minitf._src.data.bounds import INFINITE as _INFINITE, UNKNOWN as _UNKNOWN
from minitf._src.data.options import (
    AutoShardPolicy as AutoShardPolicy,
    AutotuneAlgorithm as AutotuneAlgorithm,
    AutotuneOptions as AutotuneOptions,
    DistributeOptions as DistributeOptions,
    ExternalStatePolicy as ExternalStatePolicy,
    OptimizationOptions as OptimizationOptions,
    ServiceOptions as ServiceOptions,
    ThreadingOptions as ThreadingOptions,
    enable_debug_mode as enable_debug_mode,
)
from minitf._src.data.stages.function_stage import AUTOTUNE as AUTOTUNE

INFINITE_CARDINALITY = _INFINITE
UNKNOWN_CARDINALITY = _UNKNOWN

publish(globals())
