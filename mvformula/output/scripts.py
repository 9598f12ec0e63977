"""What differs with the writing system: italics, widths and the places where a line may break."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal

from wcwidth import wcswidth

from mvformula.locale.markup import Run, curled, plain, runs

_HANGUL = "\u1100-\u11ff\u3130-\u318f\uac00-\ud7a3"
_KANA = "\u3040-\u30ff\u31f0-\u31ff\uff66-\uff9f"
_UNSPACED = f"{_KANA}\u2e80-\u303f\u3200-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
_EAST_ASIAN = re.compile(f"([{_HANGUL}{_UNSPACED}]+)")
# No line ends with an opening mark, or begins with a closing one.
OPENING = "（「『【〔［〈《("
CLOSING = "、。，．）」』】〕］〉》：；！？・ーぁぃぅぇぉっゃゅょァィゥェォッャュョ々%％),.;:"
_WORD = re.compile(f"[{OPENING}]*(?:[{_UNSPACED}]|[^\\s{_UNSPACED}]+)[{CLOSING}]*\\s*")
# A formula typed without spaces is one word, which may break after an operator if no line holds it.
_TERM = re.compile(r"(?<=[+~])(?=\S)")
# Typesetters put a quarter of an em between East Asian letters and others.
_LETTERS, _OTHERS = f"{_HANGUL}{_KANA}\u3400-\u9fff", "!-~\u00b2-\u03ff\ufdd0-\ufdd3"
_GAP = re.compile(f"(?<=[{_LETTERS}])(?=[{_OTHERS}])|(?<=[{_OTHERS}])(?=[{_LETTERS}])")
# No line breaks around the operator after a symbol, within a pair of numbers, or before a closing asterisk.
_TIES = re.compile(
    r"(?<=[\ufdd1\ufdd3)²α-ωΑ-ΩA-Z\d]) [<>=≤≥] (?=[-−.\d])"
    r"|(?<=[(\[])[-−\d.,]+ (?=[-−\d.,]+[)\]])|(?<=\S) (?=\*$)"
)

Face = Literal["times", "modern"]
"""The typefaces of Word and of LaTeX."""


def _classes(widths: dict[str, float]) -> dict[str, float]:
    return {character: size for characters, size in widths.items() for character in characters}


# Widths in ems, to the nearest class. Other narrow characters take a half.
_EMS: dict[Face, dict[str, float]] = {
    "times": _classes(
        {" .,:;'|ijlt/": 0.27, "fr()[]-!I²": 0.34, "acez": 0.45, "_<>=+−×±≤≥FJLPSTEZ": 0.6}
        | {"ABCDGHKNOQRUVXYw&∞Λ": 0.73, "mMW%@—": 0.9}
    ),
    "modern": _classes(
        {".,:;'|ijl[]!": 0.28, " f-": 0.34, "rst()I²": 0.4, "cez": 0.45, "bdhknpquvxyS": 0.55, "FLPEZαβχ": 0.66}
        | {"ABCTVXYRUHNwΛ_": 0.75, "<>=+−×±≤≥~DGKOQ&@": 0.78, "m%": 0.84, "MW∞—": 1}
    ),
}

EAST_ASIAN = ("ja", "ko")
"""The languages whose captions take one line, go under a figure, and have no italics."""


def is_east_asian(text: str) -> bool:
    """Tell whether any of the text is Japanese, Korean or Chinese."""
    return not text.isascii() and _EAST_ASIAN.search(text) is not None


def language_of(text: str, otherwise: str) -> str:
    """Tell Korean from Japanese by their own letters. Chinese characters may be either."""
    return "ko" if re.search(f"[{_HANGUL}]", text) else "ja" if re.search(f"[{_KANA}]", text) else otherwise


def styled(text: str, is_italic: bool = False) -> Iterator[Run]:
    """Split marked text by style and by script. East Asian type has no italics."""
    if text.isascii():
        yield from [Run(text, is_italic)] if text else []
        return
    for run in runs(text):
        for place, piece in enumerate(_EAST_ASIAN.split(run.text)):
            if piece:
                yield Run(piece, (is_italic or run.is_italic) and not place % 2, run.is_subscript)


def width(text: str) -> int:
    """Return the columns that marked text takes in a terminal."""
    return len(text) if text.isascii() else int(wcswidth(plain(text)))


def typeset(text: str) -> str:
    """Curl our own quotes, and make the spaces within a statistic unbreakable."""
    return _tied(curled(text), "\xa0")


def loosened(text: str) -> str:
    """Allow one break after a symbol that follows Japanese directly. Without it LibreOffice splits the number."""
    return re.sub(f"([{_UNSPACED}]\ufdd0[^\\s{_UNSPACED}]*)\xa0", r"\1 ", text) if "\xa0" in text else text


def _tied(text: str, tie: str) -> str:
    return _TIES.sub(lambda found: found[0].replace(" ", tie), text) if " " in text else text


def indent_of(text: str) -> float:
    """Return the ems by which leading spaces indent text."""
    return (len(text) - len(text.lstrip(" "))) / 2


@lru_cache(4096)
def ems(text: str, face: Face = "times") -> float:
    """Estimate the width of marked text in type, with its indent."""
    letters = sum(_EMS[face].get(character) or width(character) / 2 for character in text.lstrip(" "))
    return indent_of(text) + letters + len(_GAP.findall(text)) / 4


def words(text: str) -> list[str]:
    """Split text where a line may break. Each piece keeps the spaces after it."""
    return [text[found.start() : found.end()] for found in _WORD.finditer(_tied(text, "_"))]


def wrap(text: str, room: float, measure: Callable[[str], float] = width) -> list[str]:
    """Break text into lines. Its indent goes before each."""
    indent, lines = " " * (len(text) - len(text.lstrip(" "))), [""]
    if measure(text) <= room:
        return [text]
    for word in (
        piece for whole in words(text) for piece in (_TERM.split(whole) if measure(whole) > room else [whole])
    ):
        if lines[-1] and measure(indent + lines[-1] + word.rstrip()) > room:
            lines.append("")
        lines[-1] += word
    return [indent + line.rstrip() for line in lines]
