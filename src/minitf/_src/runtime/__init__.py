"""Running a finished function: its back ends, and how rows are shared among calls and cores."""

from minitf._src.runtime import back_end as back_end
