"""`tf.raw_ops`: the dataset ops on bare variant tensors. They take keywords only."""

from minitf._src.compat.raw_ops import Bucketize as Bucketize
from minitf._src.core.namespaces import publish
from minitf._src.data.api.raw_ops import (
    BatchDataset as BatchDataset,
    BatchDatasetV2 as BatchDatasetV2,
    ConcatenateDataset as ConcatenateDataset,
    DatasetCardinality as DatasetCardinality,
    FilterDataset as FilterDataset,
    MapDataset as MapDataset,
    RangeDataset as RangeDataset,
    RepeatDataset as RepeatDataset,
    ShuffleDataset as ShuffleDataset,
    SkipDataset as SkipDataset,
    SlidingWindowDataset as SlidingWindowDataset,
    TakeDataset as TakeDataset,
    TensorDataset as TensorDataset,
    TensorSliceDataset as TensorSliceDataset,
    ZipDataset as ZipDataset,
)
from minitf._src.ops.images.warping import (
    ImageProjectiveTransformV2 as ImageProjectiveTransformV2,
    ImageProjectiveTransformV3 as ImageProjectiveTransformV3,
)

publish(globals())
