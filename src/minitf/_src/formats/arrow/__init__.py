"""Arrow and Parquet, through pyarrow."""
