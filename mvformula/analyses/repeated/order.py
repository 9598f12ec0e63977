"""Put the labels of occasions in the order of time."""

import re
from collections.abc import Sequence

from mvformula.data.levels import half_width

_BEFORE, _DURING, _AFTER, _END, _LATER = range(1, 6)


def _words(english: str, others: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({english})(?![a-z])|{others}")


_LAST = _words("end(line|point)?|final|last|eot", "最終|終了|최종|종료")
# The first that matches counts.
_STAGES = {
    0: _words("screening", "スクリーニング|스크리닝"),
    _LATER: _words(r"follow[-_ ]?up|fup?|delayed", "追跡|フォロー|遅延|추적|추후|추수"),
    _BEFORE: _words(
        "pre(test|op)?|before|base(line)?|bl|intake|admission",
        "(?<!午)前|ベースライン|プレ|初回|入院時|(?<!오)전(?!반)|기저",
    ),
    _DURING: _words("mid(test|line|term)?|during", "中|중"),
    _AFTER: _words("post(test|op)?|after|discharge", "(?<!午)後|ポスト|退院|(?<!오)후|퇴원"),
    _END: _LAST,
}
_DAYS = {
    _words("min(ute)?s?", "分|분"): 1 / 1440,
    _words("h|hrs?|hours?", "時間|시간"): 1 / 24,
    _words("d|days?", "日|일"): 1.0,
    _words("w|wks?|weeks?", "週|주"): 7.0,
    _words("m|mos?|months?", "月|개월|달"): 30.4,
    _words("y|yrs?|years?", "年|년"): 365.25,
}
_NUMBER = re.compile(r"(?:(?<![^\s(])-)?\d+(?:\.\d+(?![.\d]))?")
_LETTER = re.compile(r"(?<![a-z])[a-z](?![a-z])")
_YEAR_LAST = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?")


def natural_order(labels: Sequence[object]) -> list[int] | None:
    """Order labels by their words and numbers, as in 'baseline', '2 weeks', '3 months', 'follow-up'.

    Where those do not settle it, return None.
    """
    texts, places = [half_width(str(label)).casefold() for label in labels], list(range(len(labels)))
    numbers = [[float(found) for found in _NUMBER.findall(text)] for text in texts]
    if any(map(_YEAR_LAST.fullmatch, texts)):
        return None  # The day or the month may come first.
    if len({_NUMBER.sub("0", text) for text in texts}) == 1:
        return sorted(places, key=numbers.__getitem__)
    if len({_LETTER.sub("a", text) for text in texts}) == 1:
        return sorted(places, key=texts.__getitem__)
    stages = [next((stage for stage, words in _STAGES.items() if words.search(text)), None) for text in texts]
    times = [_time(text, own, stage) for text, own, stage in zip(texts, numbers, stages, strict=True)]
    # A bare time lies after the baseline, but on either side of a post-test.
    if None in stages and (_AFTER in stages or _DURING in stages):
        return None
    # The end may be that of the treatment or of the study, and so lies on either side of a time.
    if any(numbers) and any(map(_LAST.search, texts)):
        return None
    if any(stage is None and not own for stage, own in zip(stages, numbers, strict=True)):
        return None
    keys = [(_AFTER if stage is None else stage, time) for stage, time in zip(stages, times, strict=True)]
    return sorted(places, key=keys.__getitem__) if len(set(keys)) == len(keys) else None


def _time(text: str, numbers: list[float], stage: int | None) -> tuple[float, ...]:
    """Turn a lone number with a unit into days; '2 weeks before' lies before '1 week before'."""
    days = next((days for unit, days in _DAYS.items() if unit.search(text)), None)
    if days is None or len(numbers) != 1:
        return tuple(numbers) or (0.0,)
    return (-abs(numbers[0]) * days if stage == _BEFORE else numbers[0] * days,)
