from typing import Any


def converted(function: Any) -> Any:
    return function
