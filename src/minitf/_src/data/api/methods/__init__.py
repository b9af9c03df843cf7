"""The methods of `Dataset`, in a base class for each topic."""
