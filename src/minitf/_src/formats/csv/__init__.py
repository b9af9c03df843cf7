"""CSV: cutting text into rows and fields, and fields into typed columns, many rows at a time."""
