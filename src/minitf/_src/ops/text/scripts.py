"""The writing system of each code point, by ICU's numbers and RE2's tables."""

import functools
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.graph.examples import Draw, Example, OneOf
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.elementwise import elementwise
from minitf._src.ops.text.families import PerItem
from minitf._src.ops.text.patterns import compile_re2

# In the order of ICU's numbers, with a dash for each number that no character has.
_SCRIPTS = """
    Common Inherited Arabic Armenian Bengali Bopomofo Cherokee Coptic Cyrillic Deseret Devanagari
    Ethiopic Georgian Gothic Greek Gujarati Gurmukhi Han Hangul Hebrew Hiragana Kannada Katakana
    Khmer Lao Latin Malayalam Mongolian Myanmar Ogham Old_Italic Oriya Runic Sinhala Syriac Tamil
    Telugu Thaana Thai Tibetan Canadian_Aboriginal Yi Tagalog Hanunoo Buhid Tagbanwa Braille Cypriot
    Limbu Linear_B Osmanya Shavian Tai_Le Ugaritic - Buginese Glagolitic Kharoshthi Syloti_Nagri
    New_Tai_Lue Tifinagh Old_Persian Balinese Batak - Brahmi Cham - - - - Egyptian_Hieroglyphs - - -
    Pahawh_Hmong Old_Hungarian - Javanese Kayah_Li - - Lepcha Linear_A Mandaic -
    Meroitic_Hieroglyphs Nko Old_Turkic Old_Permic Phags_Pa Phoenician Miao - - - - - - Vai -
    Cuneiform - - Carian - Tai_Tham Lycian Lydian Ol_Chiki Rejang Saurashtra SignWriting Sundanese -
    Meetei_Mayek Imperial_Aramaic Avestan Chakma - Kaithi Manichaean Inscriptional_Pahlavi
    Psalter_Pahlavi - Inscriptional_Parthian Samaritan Tai_Viet - - Bamum Lisu - Old_South_Arabian
    Bassa_Vah Duployan Elbasan Grantha - - Mende_Kikakui Meroitic_Cursive Old_North_Arabian
    Nabataean Palmyrene Khudawadi Warang_Citi - - Mro Nushu Sharada Sora_Sompeng Takri Tangut -
    Anatolian_Hieroglyphs Khojki Tirhuta Caucasian_Albanian Mahajani Ahom Hatran Modi Multani
    Pau_Cin_Hau Siddham Adlam Bhaiksuki Marchen Newa Osage - - - Masaram_Gondi Soyombo
    Zanabazar_Square Dogra Gunjala_Gondi Makasar Medefaidrin Hanifi_Rohingya Sogdian Old_Sogdian
    Elymaic Nyiakeng_Puachue_Hmong Nandinagari Wancho Chorasmian Dives_Akuru Khitan_Small_Script
    Yezidi Cypro_Minoan Old_Uyghur Tangsa Toto Vithkuqi Kawi Nag_Mundari
"""
_UNKNOWN, _INVALID = 103, -1
_SURROGATES = range(0xD800, 0xE000)
_PAGE, _POINTS = 256, 0x110000


class UnicodeScript(PerItem):
    accepts = (dtypes.int32,)

    def kernel(self, points: Array) -> Array:
        is_valid = (points >= 0) & (points < _POINTS)
        pages, places = np.divmod(np.where(is_valid, points, 0).ravel(), _PAGE)
        used = np.flatnonzero(np.bincount(pages, minlength=1))
        table = np.array([_page(page) for page in used.tolist()], np.int32).reshape(-1, _PAGE)
        found = table[used.searchsorted(pages), places].reshape(points.shape)
        return np.where(is_valid, found, np.int32(_INVALID))

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), OneOf(draw.spec(cls.accepts), [97, 32, 0x416, 0xD800, -1])


@functools.cache
def _page(page: int) -> Array:
    """The scripts of some neighbouring code points."""
    found = np.full(_PAGE, _UNKNOWN, np.int32)
    if (first := page * _PAGE) not in _SURROGATES:
        text = "".join(map(chr, range(first, first + _PAGE))).encode()
        for number, regex in _regexes().items():
            for run in regex.findall(text):
                found[[ord(character) - first for character in run.decode()]] = number
    return found


@functools.cache
def _regexes() -> dict[int, Any]:
    names = enumerate(_SCRIPTS.encode().split())
    return {number: compile_re2(rb"\p{%b}+" % name) for number, name in names if name != b"-"}


def unicode_script(input: TensorLike, name: str | None = None) -> Tensor:
    """ICU's number for each code point's script, such as 25 for Latin, or -1 if it is none."""
    return elementwise(UnicodeScript(), input)
