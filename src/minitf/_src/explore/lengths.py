"""In words, the rule by which each stage's `infer_bounds` works out its cardinality."""

from minitf._src.data.dataset_op import DatasetOp

RULES = {  # By the class that defines the method.
    "DatasetOp": "only reading it would tell",
    "Passthrough": "the same as its input's",
    "AssertCardinalityDataset": "as promised, and checked while it is read",
    "BatchDataset": "its input's divided by the batch size, rounded up unless it drops the rest",
    "ChunkDataset": "the elements that it holds",
    "ConcatenateDataset": "the sum of its inputs'",
    "Copies": "its input's times the copies of each element",
    "CounterDataset": "it counts for ever",
    "DirectedInterleaveDataset": "the sum of its inputs' if it reaches them all, or its selector's",
    "EvenShardDataset": "its input's divided by the shards, rounded up only if it pads",
    "FilterDataset": "only running the predicate would tell how many it keeps",
    "FlatMapDataset": "its input's times the length of each inner dataset",
    "GatherDataset": "one element for each index",
    "GroupByWindowDataset": "the number of windows depends on the keys",
    "IgnoreErrorsDataset": "only running it would tell how many fail",
    "IndexedSource": "the rows that its index lists",
    "ListDataset": "the elements that it was given",
    "LoadDataset": "counted when it was saved",
    "MapDataset": "one result for each element of its input",
    "OpaqueDataset": "what was known when it was traced",
    "PackDataset": "its input's divided by the examples in a row, if their sizes are known",
    "PermutationDataset": "each index once",
    "RandomDataset": "it draws for ever",
    "RangeDataset": "(stop - start) / step, rounded up",
    "RepeatDataset": "its input's times the count, or infinite with no count",
    "ScanDataset": "one result for each element of its input",
    "ShardDataset": "its share of its input's, which is dealt out in turn",
    "ShuffleDataset": "the same as its input's, since only the order changes",
    "SkipDataset": "its input's less the count",
    "TakeDataset": "the lesser of the count and its input's",
    "TensorDataset": "the tensors are one element",
    "TensorSliceDataset": "the first dimension of the tensors",
    "UnbatchDataset": "the sum of the sizes of its input's batches",
    "UniqueDataset": "only running it would tell how many differ",
    "WindowDataset": "one window at each shift along its input",
    "ZipDataset": "that of its shortest input",
}


def length_rule(stage: DatasetOp) -> str:
    owner = stage.infer_bounds.__qualname__.rpartition(".")[0]
    return RULES.get(owner, f"given by {owner}.infer_bounds")
