"""Regular expressions, in RE2's dialect."""

import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, objects
from minitf._src.core.missing import import_extra
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, OneOf
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.elementwise import per_item
from minitf._src.ops.text.families import PerItem, as_strings, on_strings
from minitf._src.ops.text.patterns import Translation, compile_re2, translate

_ESCAPE = re.compile(rb"(?s)\\(.?)")
_ONE_CHARACTER = re.compile(
    rb"(?s)[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|.?"
)
_EXAMPLE_PATTERNS = OneOf(TensorSpec((), dtypes.string), [b"[^a-z]+", rb"(\pL)", b" *", b"^.|,$"])


class Replacer:
    """Replaces as RE2's own Replace and GlobalReplace do, which its Python package leaves out."""

    def __init__(self, pattern: bytes, rewrite: bytes, is_global: bool) -> None:
        self.pattern, self.is_global = pattern, is_global
        self.regex = compile_re2(pattern)
        self.parts = _parse_rewrite(rewrite, self.regex.groups)

    def by_re2(self, text: bytes) -> bytes:
        return self._rewritten(text, self._matches(text), self.parts)

    def _matches(self, text: bytes) -> Iterator[Any]:
        position = 0
        while position <= len(text) and (match := self.regex.search(text, position)):
            yield match
            start, position = match.span()
            if start == position:
                position += len(_ONE_CHARACTER.findall(text, start, start + 4)[0]) or 1

    def _rewritten(self, text: Any, matches: Iterator[Any], parts: list[Any]) -> Any:
        pieces: list[Any] = []
        nothing, copied = text[:0], -1
        for match in matches:
            start, end = match.span()
            if end != copied:  # RE2 passes over an empty match that touches the one before.
                pieces.append(text[max(copied, 0) : start])
                for part in parts:
                    pieces.append(match[part] or nothing if type(part) is int else part)
                copied = end
            if not self.is_global:
                break
        return nothing.join([*pieces, text[max(copied, 0) :]])

    def on_many(self, texts: list[bytes]) -> list[bytes]:
        """The same as `by_re2` on each text, but by Python's engine where that is safe."""
        if not (translation := translate(self.pattern, is_ascii=True)):
            return list(map(self.by_re2, texts))
        on_ascii, on_other = self._by_python(translation, self.parts), self._on_other_text
        longest = translation.longest_text
        return [
            (self.by_re2 if len(text) > longest else on_ascii if text.isascii() else on_other)(text)
            for text in texts
        ]

    def _on_other_text(self, text: bytes) -> bytes:
        try:
            return self._on_str(text.decode()).encode()
        except UnicodeDecodeError:
            return self.by_re2(text)

    @functools.cached_property
    def _on_str(self) -> Callable[[str], str]:
        translation = translate(self.pattern, is_ascii=False)
        assert translation is not None  # Only a pattern's structure decides whether it translates.
        parts = [part if isinstance(part, int) else part.decode() for part in self.parts]
        return self._by_python(translation, parts)

    def _by_python(self, translation: Translation, parts: list[Any]) -> Callable[[Any], Any]:
        regex = translation.regex
        if translation.may_be_empty and not all(isinstance(part, int) for part in parts):
            return lambda text: self._rewritten(text, regex.finditer(text), parts)
        escaped = (
            b"\\g<%d>" % part if isinstance(part, int) else part.replace(b"\\", b"\\\\")
            for part in self.parts
        )
        template = b"".join(escaped)
        spelled = template if isinstance(regex.pattern, bytes) else template.decode()
        return functools.partial(regex.sub, spelled, count=0 if self.is_global else 1)


_replacer: Callable[[bytes, bytes, bool], Replacer] = functools.lru_cache(256)(Replacer)


def _parse_rewrite(rewrite: bytes, groups: int) -> list[bytes | int]:
    """Its literal parts and group numbers, in order."""
    parts: list[bytes | int] = []
    for place, part in enumerate(_ESCAPE.split(rewrite)):
        if place % 2 == 0 or part == b"\\":
            parts.append(part)
        elif part.isdigit() and int(part) <= groups:
            parts.append(int(part))
        else:
            raise ValueError(
                f"In the rewrite {rewrite!r}, a backslash must come before another, or before the "
                f"number of a group from 0 to {groups}."
            )
    return [part for part in parts if part != b""]


@dataclass(frozen=True)
class RegexReplace(PerItem):
    replace_global: bool = True
    can_raise = True

    def kernel(self, texts: Array, patterns: Array, rewrites: Array) -> Array:
        if patterns.ndim or rewrites.ndim:  # Batched, with rows that bring their own.
            return per_item(self._replace_one, dtypes.string, texts, patterns, rewrites)
        replacer = _replacer(patterns.item(), rewrites.item(), self.replace_global)
        return objects(replacer.on_many(texts.ravel().tolist())).reshape(texts.shape)

    def _replace_one(self, text: bytes, pattern: bytes, rewrite: bytes) -> bytes:
        return _replacer(pattern, rewrite, self.replace_global).by_re2(text)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        rewrites = OneOf(_EXAMPLE_PATTERNS.spec, [b"", rb"<\0>"])
        return cls(draw.flag()), draw.spec(cls.accepts), _EXAMPLE_PATTERNS, rewrites


class RegexFullMatch(PerItem):
    result = dtypes.bool
    can_raise = True

    def kernel(self, texts: Array, patterns: Array) -> Array:
        if patterns.ndim:
            return per_item(lambda x, p: compile_re2(p).fullmatch(x), dtypes.bool, texts, patterns)
        return per_item(compile_re2(patterns.item()).fullmatch, dtypes.bool, texts)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), draw.spec(cls.accepts), _EXAMPLE_PATTERNS


def _scalar(value: Any, argument: str) -> Tensor:
    tensor = as_strings(f"`{argument}`", value)
    if tensor.shape.rank:
        raise bad_value(f"`{argument}` must be one string, but has shape {tensor.shape}.")
    return tensor


def _pattern(value: Any) -> Tensor:
    import_extra("re2", "text")  # Now, rather than once for each element of a pipeline.
    return _scalar(value, "pattern")


def regex_replace(
    input: TensorLike,
    pattern: TensorLike,
    rewrite: TensorLike,
    replace_global: bool = True,
    name: str | None = None,
) -> Any:
    r"""Each string with every match, or the first, rewritten. `\0` to `\9` stand for groups."""
    op = RegexReplace(bool(replace_global))
    return on_strings(op, input, _pattern(pattern), _scalar(rewrite, "rewrite"))


def regex_full_match(input: TensorLike, pattern: TensorLike, name: str | None = None) -> Any:
    """Whether the pattern matches the whole of each string."""
    return on_strings(RegexFullMatch(), input, _pattern(pattern))
