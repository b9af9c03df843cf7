"""Compiling functions to machine code. Nothing here can change a result.

`scalars` and `code` hide LLVM, `values` and `views` are lazy arrays, and `builder` is what an
op's `native` rule is given. `program` makes a loop over rows of those rules, and `regions` puts
programs in the place of the ops that they stand for.
"""
