"""`import minitf as tf`. Each namespace within it has a page of its own."""
