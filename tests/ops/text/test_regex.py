import random
import sys

import pytest

import minitf
from minitf._src.ops.text.patterns import compile_re2, translate
from minitf._src.ops.text.regex import Replacer


@pytest.mark.parametrize(
    ("text", "pattern", "rewrite", "replaced"),
    [
        ("it's ok!", "[[:punct:]]", "", "its ok"),
        ("né 東 1", r"\pL", "x", "xx x 1"),
        ("né", r"\w", "x", "xé"),
        ("é\n", ".", "x", "x\n"),
        ("a\n", "a$", "x", "a\n"),
        ("a\v\xa0 b", r"\s", "_", "a\v\xa0_b"),
        ("\u212a K", "(?i)k", "x", "x x"),
        ("hi, you?", "([,?])|(!)", r" \1\2\0\\", "hi ,,\\ you ??\\"),
        ("abbéc", "b*", "-", "-a-é-c-"),
        ("abab c", "(ab)+", r"<\1>", "<ab> c"),
        ("aaa", "^a", "x", "xaa"),
    ],
)
def test_replacing_follows_re2(tf, text, pattern, rewrite, replaced):
    assert tf.strings.regex_replace(text, pattern, rewrite).numpy().decode() == replaced


def test_only_the_first_match_is_replaced_on_request(tf):
    first = tf.strings.regex_replace([b"a a", b"\xff a a"], "a", "x", replace_global=False)
    assert first.numpy().tolist() == [b"x a", b"\xff x a"]


def test_a_full_match_covers_the_whole_string(tf):
    matched = tf.strings.regex_full_match(["ab", "ab\n", "abc", ""], "a|ab|")
    assert matched.numpy().tolist() == [True, False, False, True]


def test_a_pattern_outside_the_dialect_is_named(tf):
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"Invalid pattern.*\(\?=a\)"):
        tf.strings.regex_replace("a", "(?=a)", "")


@pytest.mark.beyond
@pytest.mark.parametrize("rewrite", [r"\2", r"\n", "x\\"])
def test_a_bad_rewrite_is_refused_instead_of_cut_short(tf, rewrite):
    with pytest.raises(tf.errors.InvalidArgumentError, match="backslash"):
        tf.strings.regex_replace("a", "(a)", rewrite)


def test_a_missing_library_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "re2", None)
    with pytest.raises(ImportError, match="`text` extra"):
        minitf.strings.regex_full_match("a", "a")


ATOMS = [*"abk.é{", r"\s", r"\W", r"\d", r"\.", r"\x41", r"\p{Han}"]
ATOMS += ["[^a]", "[[:punct:]]", "[],]", r"[a\-]", r"[^\x00-\x7f]"]
QUANTIFIERS = [*[""] * 8, "+", "*", "?", "+?", "??", "{2}", "{1,2}"]


def random_pattern(choose, depth=0):
    def piece():
        kind = choose.random()
        if kind < 0.15:
            return choose.choice(["^", "$", r"\b"])
        is_group = kind < 0.35 and depth < 2
        body = f"({random_pattern(choose, depth + 1)})" if is_group else choose.choice(ATOMS)
        return body + choose.choice(QUANTIFIERS)

    branches = choose.choice([1, 1, 2])
    return "|".join("".join(piece() for _ in range(choose.randint(1, 3))) for _ in range(branches))


def test_pythons_engine_gives_what_re2_does():
    choose, translated = random.Random(0), 0
    for _ in range(400):
        pattern = (choose.choice(["", "", "(?i)", "(?ms)"]) + random_pattern(choose)).encode()
        rewrite = choose.choice([b"", b"-", rb"<\1>" if compile_re2(pattern).groups else rb"\0\0"])
        replacer = Replacer(pattern, rewrite, is_global=choose.random() < 0.8)
        texts = ["".join(choose.choices("aabbAk  \n\v,.1]{é東\u212a", k=n)) for n in range(12)]
        texts = [text.encode() for text in texts] + [b"a\xffb"]
        assert replacer.on_many(texts) == list(map(replacer.by_re2, texts)), pattern
        translated += translate(pattern, is_ascii=True) is not None
    assert translated > 150


@pytest.mark.parametrize(
    "pattern", ["(a+)+b", "(a|a)+b", "a*a*a*a*a*b", "a?" * 40 + "a" * 40 + "b", r"\w+b"]
)
def test_a_pattern_that_would_backtrack_for_ever_is_left_to_re2(tf, pattern):
    texts = [b"a" * 50, b"a" * 1_000_000]
    assert tf.strings.regex_replace(texts, pattern, "").numpy().tolist() == texts
