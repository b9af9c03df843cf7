"""Running a finished function: its back ends, and how rows are shared among calls and cores."""
