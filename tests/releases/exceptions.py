"""Where today's code may differ from a release, and what the checks leave out, with the reasons."""

# Samples whose iterator states are refused, since what they trace to was wrong and has been mended.
RETRACED = {
    "gradient(lambda x: x**2, row)": "The gradient of a power was NaN where it should be 0.",
}

# Samples whose floats may differ in their last bits.
ROUNDED_DIFFERENTLY = {
    "AdjustContrastv2": "It adds up one channel in the order that it does three.",
}

# Classes of a release that none of its files can hold.
NEVER_WRITTEN = {
    "Only vectorising makes it, and that happens as a function runs.": """
        BatchedCase BatchedWhile BoxColumns ColumnToRagged DecodeRawColumn ForEachRow OnColumns
        ParseExampleColumns RaggedToColumn RepeatRows ReshapeRows SmallEnoughToSplit
        SparseColumnsToDense SplitsToColumn UnboxColumns Widen""",
    "It holds Python, so saving it is refused.": "EagerPyFunc GeneratorDataset",
    "It stands in for something else while tracing.": "OpaqueDataset _Unrepeatable",
}

_UNSPLITTABLE = "tests/storage/test_distribute.py::test_a_stage_that_cannot_be_split_is_named"
# A release's tests that pin a refusal or a wrong result. Each must fail.
CHANGED_TESTS = {
    "tests/test_docs.py::test_no_public_name_goes_away_or_appears_by_accident": (
        "There are more names. test_pages.py checks that none has gone."
    ),
    "tests/explore/test_explore.py::test_a_page_keeps_data_and_source_as_text": (
        "It counts two pictures side by side, which were illegible. A script now shows one."
    ),
    f"{_UNSPLITTABLE}[<lambda>-BatchDataset]": "A batch after a filter can be distributed.",
    f"{_UNSPLITTABLE}[<lambda>-MapDataset]": "A Python callback can be distributed.",
    "tests/text/test_strings.py::test_a_second_ragged_dimension_is_refused": "It is allowed.",
}

# A release's tests, or files of them, that are not run.
NOT_RUN = {
    "tests/files/test_text_files.py::test_bad_arguments_are_named": (
        "It pins the refusal of a gs:// URL, which is now read if its driver is installed."
    ),
    "tests/data/test_limits.py::test_an_interrupted_iterator_says_so_and_does_not_skip_elements": (
        "An interrupted iterator now goes on, so the second KeyboardInterrupt would stop pytest."
    ),
    "tests/data/test_limits.py::test_a_global_shuffle_is_about_uniform": (
        "It is slow, and the samples pin the order itself."
    ),
    "tests/testing/test_checks_bite.py": "It breaks private classes on purpose.",
    "tests/test_docs.py::test_page": "It looks for private files. test_pages.py runs the pages.",
}
