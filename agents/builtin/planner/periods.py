"""The stretch of an experiment that a question is about."""

import calendar
import re
from collections.abc import Iterator
from datetime import date, timedelta

from phytoflow.agents.builtin.planner.words import COUNT, AskBack, count
from phytoflow.agents.builtin.sentence import Sentence
from phytoflow.store.plans import Outline, Period

MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
DAY = r"(?:the )?\d{1,2}(?:st|nd|rd|th)?"
YEAR = r"(?:,? \d{4})?"
DATE = (
    rf"(?:\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?/\d\d?(?:/\d{{4}})?|\d\d?\.\d\d?\.\d{{4}}"
    rf"|{DAY} (?:of )?{MONTH}{YEAR}|{MONTH}\.? {DAY}{YEAR})"
)
ROUND = r"(?:(?:imaging )?(?:rounds?|time[ -]?points?|sessions?))"
SOWN = r"(?:(?:after|since|from|post)[ -](?:sowing|planting))"
DAS = rf"(?:das|days? {SOWN})"
TO = r"(?: (?:to|until|till|through|thru|up to) | *[-\u2013] *)"
DAYS_IN = {"day": 1, "week": 7, "fortnight": 14}
LIMITS = {
    "from": "since|from|on or after|starting(?: from| on| at| in)?",
    "until": "up to(?: and including)?|(?:up )?(?:until|till)|through|by|as of|on or before",
    "after": "after",
    "before": "before|prior to",
    "at": "on|at|in|during|for|throughout|over",
}
INCLUSIVE = "inclusive|(?:counting|including) that (?:day|date|round)"
ONWARDS = r"(?: onwards?| on\b| (?:to|until) (?:the end|now))?"
WHOLE = (
    "(?:over |across |during |for |throughout )?(?:the )?(?:whole|entire|full) "
    "(?:experiment|trial|period|time|season|duration|study)"
    "|(?:over|throughout) the (?:course of the )?(?:experiment|trial|season)|throughout"
    f"|(?:over |across )?all (?:the )?(?:dates|days|{ROUND})|across (?:{ROUND}|dates|time)"
    "|from (?:the )?(?:start|beginning|first) to (?:the )?(?:end|finish|last)"
    "|since the (?:start|beginning)"
)


def _date(text: str, outline: Outline, month_of: date | None = None) -> tuple[date, date]:
    """The first and last day that the words can mean: one day, or a month."""
    numbers = [int(each) for each in re.findall(r"\d+", text)]
    years = [each for each in numbers if each > 999] or sorted({d.year for d in outline.dates})
    small = [each for each in numbers if each <= 999]
    if name := re.search(MONTH, text, re.IGNORECASE):
        readings = {(MONTHS.index(name[0][:3].casefold()) + 1, small[0] if small else None)}
    elif len(small) == 1 and month_of:
        readings, years = {(month_of.month, small[0])}, [month_of.year]
    elif len(small) == 2:
        readings = {(small[0], small[1]), *([] if numbers[0] > 999 else [(small[1], small[0])])}
    else:
        readings = set()
    spans = []
    for year in years:
        for month, day in readings:
            length = calendar.monthrange(year, month)[1] if 1 <= month <= 12 else 0
            first, last = (1, length) if day is None else (day, day)
            if 1 <= first <= last <= length and year < 9999:
                spans.append((date(year, month, first), date(year, month, last)))
    if len(years) > 1:
        spans = [s for s in spans if s[0] <= max(outline.dates) and s[1] >= min(outline.dates)]
    if len(spans) != 1:
        raise AskBack(f"Which date is '{text}'? Write it as year-month-day.")
    return spans[0]


def _ranges(sentence: Sentence, first: str, last: str) -> list[tuple[str, str]]:
    shapes = (f"between ({first}) and ({last})", f"(?:from |over )?({first}){TO}({last})")
    return [(match[1], match[2]) for shape in shapes for match in sentence.take_all(shape)]


def _limits(sentence: Sentence, point: str, bare: bool = True) -> Iterator[tuple[str, str]]:
    """Each point, with the kind of limit that the words before it set."""
    for match in sentence.take_all(f"(?:from )?({point}) onwards?"):
        yield "from", match[1]
    for kind, words in LIMITS.items():
        lead = f"(?:(?:{words}) )" + ("?" if kind == "at" and bare else "")
        for match in sentence.take_all(f"{lead}({point}){ONWARDS if kind == 'from' else ''}"):
            if kind in ("after", "before") and sentence.take(INCLUSIVE):
                yield "from" if kind == "after" else "until", match[1]
            else:
                yield kind, match[1]


def _bounds(kind: str, first: int, last: int) -> tuple[int | None, int | None]:
    return {
        "from": (first, None),
        "until": (None, last),
        "after": (last + 1, None),
        "before": (None, first - 1),
        "at": (first, last),
    }[kind]


def _dates(sentence: Sentence, outline: Outline) -> Iterator[Period]:
    for first, last in _ranges(sentence, f"{DATE}|{DAY}", DATE) + _ranges(sentence, MONTH, MONTH):
        end = _date(last, outline)[1]
        yield Period(start=_date(first, outline, end)[0], end=end)
    for first, last in _ranges(sentence, DATE, DAY):
        start = _date(first, outline)[0]
        yield Period(start=start, end=_date(last, outline, start)[1])
    # A month needs a word before it, since "may" is also a verb.
    for kind, text in [*_limits(sentence, DATE), *_limits(sentence, MONTH + YEAR, bare=False)]:
        bounds = _bounds(kind, *(day.toordinal() for day in _date(text, outline)))
        since, until = (date.min + timedelta(each - 1) if each else None for each in bounds)
        yield Period(start=since, end=until)


def _numbered(sentence: Sentence, unit: str, suffix: str) -> list[tuple[int | None, int | None]]:
    """Limits such as 'rounds 5 to 10', 'since day 20' or '20 to 40 DAS'."""

    def value(text: str) -> int:
        return count(re.findall(rf"(?<![a-z\d]){COUNT}(?=\b|das)", text, re.IGNORECASE)[0])

    point = f"(?:{unit} {COUNT}(?: {SOWN}| {suffix})?|{COUNT} ?{suffix})"
    either = f"{point}|{COUNT}"
    ranges = _ranges(sentence, either, point) + _ranges(sentence, point, f"{COUNT}(?: {SOWN})?")
    return [(value(first), value(last)) for first, last in ranges] + [
        _bounds(kind, value(text), value(text)) for kind, text in _limits(sentence, point)
    ]


def _ends(sentence: Sentence, outline: Outline) -> Iterator[Period]:
    end = "(?:(first|initial|opening)|last|past|final|latest|most recent)"
    spans = f"(?:over )?(?:the )?{end} (?:({COUNT})[ -])?"
    for match in sentence.take_all(rf"{spans}(days|weeks?|fortnight)(?P<sown> {SOWN})?"):
        if not match[2] and match[3].lower().endswith("s"):
            raise AskBack(f"How many {match[3]}?")
        days = count(match[2] or "1") * DAYS_IN[match[3].casefold().rstrip("s")]
        if match["sown"] and not match[1]:
            raise AskBack("Give the days after sowing as a range, such as '20 to 40 DAS'.")
        if match["sown"]:
            yield Period(das=(0, days))
        else:
            yield Period(first_days=days) if match[1] else Period(last_days=days)
    for match in sentence.take_all(f"(?:over )?(?:the )?{end} ({COUNT}) {ROUND}"):
        rounds = sorted(outline.rounds)[: count(match[2])]
        if not rounds:
            raise AskBack("There are no such rounds.")
        first = Period(rounds=(rounds[0], rounds[-1]))
        yield first if match[1] else Period(last_rounds=count(match[2]))


def _check(period: Period, outline: Outline) -> None:
    if period.das and not outline.has_sowing_dates:
        raise AskBack("This experiment has no sowing dates. Give dates or rounds instead.")
    days = [day.toordinal() if day else None for day in (period.start, period.end)]
    for (low, high), known in (
        (days, [day.toordinal() for day in outline.dates]),
        (period.rounds or (None, None), outline.rounds),
        (period.das or (None, None), [0, 36500]),
    ):
        if low is not None and high is not None and low > high:
            raise AskBack("That period ends before it starts. Which period do you mean?")
        if (low is not None and (not known or low > max(known))) or (
            high is not None and (not known or high < min(known))
        ):
            raise AskBack("No images were taken then. Ask 'when were the images taken?'")


def take_period(sentence: Sentence, outline: Outline) -> Period | None:
    """None if the question says nothing of it."""
    periods = [*_ends(sentence, outline), *_dates(sentence, outline)]
    periods += [Period(rounds=each) for each in _numbered(sentence, ROUND, "(?!)")]
    periods += [Period(das=each) for each in _numbered(sentence, "(?:days?|das)", DAS)]
    if sentence.take(WHOLE):
        periods.append(Period())
    if len(periods) > 1:
        raise AskBack("It can take one period at a time. Which do you mean?")
    for period in periods:
        sentence.take("inclusive")
        _check(period, outline)
    return periods[0] if periods else None


def is_one_moment(period: Period) -> bool:
    low, high = period.rounds or period.das or (period.start, period.end)
    return (low is not None and low == high) or period.last_rounds == 1
