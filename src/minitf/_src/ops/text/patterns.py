"""Compiling RE2 patterns, and translating the simple ones for Python's `re`.

RE2's Python package pays microseconds for every match, which `re.sub` does not. But the dialects
differ, mostly in what a class such as `\\s` or `[[:punct:]]` holds. So only a pattern's structure
is read here: RE2 itself is asked which characters each of its atoms matches.
"""

import functools
import math
import re
from typing import Any, NamedTuple

import numpy as np

from minitf._src.core.missing import import_extra

# Python's engine backtracks. It gets only texts on which its worst case is about this many steps.
_MOST_STEPS = 2**24
_MOST_FORKS = 10

_FLAGS = re.compile(r"(\(\?[ims]+\))?")
_TOKEN = re.compile(
    r"""(?sx)
      (?P<open>      \((?!\?) | \(\?: )
    | (?P<close>     \) )
    | (?P<choice>    \| )
    | (?P<assertion> [$^] | \\[Azb] )
    | (?P<optional>  \?\?? )
    | (?P<count>     \{(0|[1-9][0-9]*)\} \?? )
    | (?P<repeat>    ( [*+] | \{(0|[1-9][0-9]*),(0|[1-9][0-9]*)?\} ) \?? )
    | (?P<atom>      \[ \^? \]? ( \[:\^?[a-z]+:\] | \\. | [^\]] )* \]
                   | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\[dDsSwWafnrtv] | \\[^0-9A-Za-z]
                   | [^\\(\[] )
    | (?P<other>     . )
    """
)
_ASSERTIONS = {"^": r"\A", "$": r"\Z", r"\A": r"\A", r"\z": r"\Z", r"\b": r"\b"}
_SYMBOLS = {"open": "(", "close": ")", "choice": "|", "assertion": "^", "atom": "a"}
_SYMBOLS |= {"optional": "?", "count": "n", "repeat": "*", "other": "!"}
# The outlines, in those symbols, that translate. A group may repeat only if it holds just atoms,
# and if it has choices, only at the end: otherwise backtracking could take exponential time.
_SIMPLE = re.compile(r"(?x) ( a[?n*]? | [(|^] | \)\?? | \(a+\)[n*] | \(a+(\|a+)+\)\*(?=\)*$) )*")


class Token(NamedTuple):
    kind: str
    text: str


class Translation(NamedTuple):
    regex: re.Pattern[Any]
    longest_text: float
    may_be_empty: bool


@functools.lru_cache(256)
def compile_re2(pattern: bytes) -> Any:
    re2 = import_extra("re2", "text")
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        shown, reason = (text.decode(errors="replace") for text in (pattern, *error.args))
        raise ValueError(f"Invalid pattern {shown!r} in RE2's syntax: {reason}") from None


@functools.lru_cache(256)
def translate(pattern: bytes, is_ascii: bool) -> Translation | None:
    """A valid RE2 pattern's equal for ASCII bytes or for any str, if it is simple enough."""
    text = pattern.decode(errors="replace")
    flags = _FLAGS.findall(text)[0]
    tokens = [Token(m.lastgroup or "", m[0]) for m in _TOKEN.finditer(text, len(flags))]
    outline, longest = "".join(_SYMBOLS[token.kind] for token in tokens), _longest_text(tokens)
    # In a class, "-[:" may end a range instead of starting a name such as "[:digit:]".
    if "-[:" in text or not longest or not _SIMPLE.fullmatch(outline):
        return None
    assertions = _ASSERTIONS | ({"^": "(?m:^)", "$": "(?m:$)"} if "m" in flags else {})
    source = "".join(
        _python_class(flags, text, is_ascii) if kind == "atom" else assertions.get(text, text)
        for kind, text in tokens
    )
    if may_be_empty := _may_be_empty(tokens):
        source = f"(?>{source})"  # After an empty match, RE2 tries no longer one in its place.
    regex = re.compile(source.encode() if is_ascii else source, re.ASCII)
    return Translation(regex, longest, may_be_empty)


def _may_be_empty(tokens: list[Token]) -> bool:
    stand_ins = {"atom": "x", "assertion": ""}
    return bool(re.match("".join(stand_ins.get(kind, text) for kind, text in tokens), ""))


def _longest_text(tokens: list[Token]) -> float:
    """At each start, every fork doubles the ways to fail, and every repeat multiplies them by the
    text's length. A repeat that ends a whole alternative does not, as nothing after it can fail.
    """
    depth = alternatives = forks = repeats = most_repeats = 0
    is_open = False  # Whether the last repeat is still to be counted.
    for kind, _ in tokens:
        depth += (kind == "open") - (kind == "close")
        if kind == "choice" and not depth:
            alternatives, repeats, is_open = alternatives + 1, 0, False
        elif kind != "close":
            forks += kind in ("choice", "optional")
            repeats, is_open = repeats + is_open, kind == "repeat"
            most_repeats = max(most_repeats, repeats)
    if forks > _MOST_FORKS:
        return 0
    steps = _MOST_STEPS / (alternatives + 1) / 2**forks
    return steps ** (1 / (most_repeats + 1)) if most_repeats else math.inf


@functools.lru_cache(1024)
def _python_class(flags: str, atom: str, is_ascii: bool) -> str:
    """The characters that RE2 matches with this atom, as a class in Python's syntax."""
    if not flags and atom.isascii() and atom.isalnum():
        return atom
    found = compile_re2(f"{flags}(?:{atom})+".encode()).finditer(_alphabet(is_ascii))
    runs = (match[0].decode() for match in found)
    ranges = "".join(f"{re.escape(run[0])}-{re.escape(run[-1])}" for run in runs)
    return f"[{ranges}]" if ranges else r"[^\s\S]"


@functools.cache
def _alphabet(is_ascii: bool) -> bytes:
    """Every character in order, in UTF-8."""
    points = np.arange(0x80 if is_ascii else 0x110000, dtype="<u4")
    return points[(points < 0xD800) | (points > 0xDFFF)].tobytes().decode("utf-32-le").encode()
