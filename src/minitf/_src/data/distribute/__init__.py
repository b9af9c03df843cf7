"""Running a pipeline on Dask: its pieces go to workers, and come back in order."""
