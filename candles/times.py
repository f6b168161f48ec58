"""A column of times, as UTC: text, Unix time in any unit, 20240131, or a spreadsheet's days."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta, timezone, tzinfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from . import numbers
from .cells import Column, is_numeric, is_text, matches, sample, tidied
from .errors import PriceFileError, argument, shown
from .options import Options, is_zone
from .vocabulary import AM, DATE_FILLERS, LANGUAGES, PM, calendar_words, key

_SECOND = 10**9
_DAY = 86_400 * _SECOND
_UNITS = ("seconds", "milliseconds", "microseconds", "nanoseconds")
_EXCEL_1970 = 25_569
_NUMERIC = r"^-?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?$|^\d{1,3}(?:[,. ]\d{3}){2,}$"
_AROUND_CLOCK = (
    r"^(?P<before>(?:.*?\D)??)(?P<clock>\d{1,2}:\d\d(?::\d\d(?:[.,:]\d+)?)?)(?P<after>.*)$"
)
_CLOCK = r"^(?P<hour>\d+):(?P<minute>\d+):?(?P<second>\d*)[.,:]?(?P<fraction>\d{0,9})"
_DATE = r"(\d{8}|\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4})[ T_-]+"
_WITHOUT_COLONS = (  # other spellings of a time of day, tried in order
    (rf"^{_DATE}(\d\d)[-.]?(\d\d)[-.]?(\d\d)(\D|$)", r"\1 \2:\3:\4\5"),
    (rf"^{_DATE}(\d\d?)[-.h]?(\d\d)(\D|$)", r"\1 \2:\3\4"),
    (rf"^{_DATE}(\d\d?)[- ]?([AaPp][Mm]|h?$)", r"\1 \2:00 \3"),
)
_MERIDIEM = re.compile(rf"(?i)(?<![a-z])([ap])\.? ?m\b\.?|({'|'.join(AM)})|{'|'.join(PM)}")
_OFFSET = re.compile(r"^\s*(?:GMT|UTC)? ?([-+])(\d\d?):?(\d\d)?(?::00)?\b")
_ZONE_NAME = re.compile(r"\b[A-Z][A-Za-z]+/[A-Za-z_/]+\b")
# CST, IST and BST each name zones on several continents, so they need `timezone`.
_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_HOURS |= {"MSK": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "BRT": -3}
_HOURS |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_REGIONS = {"ET": "America/New_York", "CT": "America/Chicago", "PT": "America/Los_Angeles"}
# A header says EST or CET all year round, and means the region's clock.
_REGIONS |= {"EST": "America/New_York", "CET": "Europe/Berlin", "EET": "Europe/Athens"}
_REGIONS |= {"JST": "Asia/Tokyo", "KST": "Asia/Seoul", "MSK": "Europe/Moscow"}
_UNCLEAR = ("CST", "CDT", "IST", "BST")
_PARTS = re.compile(r"\d+|[^\W\d_]+")
_ORDERS = {"ymd": "year, month, day", "dmy": "day, month, year", "mdy": "month, day, year"}
_YEARS = range(1800, 2200)
_OTHER_YEAR = r"(?:1[34]|25|57)\d\d"  # Persian or Hijri, Buddhist, Hebrew
_OTHER_CALENDAR = re.compile(
    rf"(?:1\d\d|0\d\d|{_OTHER_YEAR})(?:[-/.年]\d\d?[-/.月]\d\d?|(?:0\d|1[012])[0-3]\d)(?!\d)"
    rf"|\d\d?[-/. ](?:\d\d?|\D{{2,12}})[-/. ]{_OTHER_YEAR}(?!\d)"
    r"|(?:民[國国]|令和|平成|昭和|[RHS]) ?(?:\d{1,3}|元)[-/.年]\d"
)

Zone = tzinfo | str | None
Reading = list[date | None]
Parts = tuple[str, ...]  # a date's numbers as written; a month that was a word is marked with "m"


@dataclass
class Times:
    """Nanoseconds on the clock of each row's zone. `zones[zone_of[row]]` is None if it has none."""

    clock: np.ndarray
    zones: list[Zone]
    zone_of: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)


def parse(day: Column, time_of_day: Column | None, options: Options) -> Times:
    """The times in a column, to which a second may add the time of day."""
    if pa.types.is_timestamp(day.cells.type):
        times = _from_timestamps(day.cells, day)
    elif options.date_format and options.date_format != "excel":
        times = _from_pattern(day, options.date_format)
    else:
        cells = day.cells if is_numeric(day.cells) else tidied(day.cells)
        numeric = is_numeric(cells) or matches(sample(cells, 200), _NUMERIC).all()
        times = (_from_numbers if numeric else _from_text)(cells, options, day)
    if time_of_day and not (times.clock % _DAY).any():
        clock = _time_of_day(time_of_day, options)
        times = Times(times.clock + clock.clock, clock.zones, clock.zone_of, times.notes)
    return times


def require_gregorian(day: Column) -> None:
    if day.mostly(_OTHER_CALENDAR.match):
        raise PriceFileError(
            f"the years of dates like {shown(day.examples[0])} in {day} are not Gregorian, and no"
            " other calendar is read. Convert them: add 1911 to a year of Taiwan's, and take 543"
            " from a Buddhist one. If another column has Gregorian dates, name it with"
            f" {argument('columns', {'time': 'its name'})}."
        )


def to_utc(times: Times, name: str, options: Options) -> tuple[pd.DatetimeIndex, list[str]]:
    """NaT stands for a local time that the change to or from summer time leaves undefined."""
    utc, notes = times.clock.copy(), list(times.notes)
    for i, zone in enumerate(times.zones):
        rows = slice(None) if times.zone_of is None else times.zone_of == i
        if zone is None and (times.clock[rows] % _DAY).any():
            zone = options.timezone or _zone_in_name(name)
            hint = "" if options.timezone else " (the timezone option changes that)"
            notes.append(f"The times carry no zone and are read as {zone or 'UTC'}{hint}.")
        if zone is not None:
            utc[rows] = _localised(times.clock[rows], zone)
    return pd.DatetimeIndex(utc.view("datetime64[ns]"), name="time").tz_localize("UTC"), notes


def _zone_in_name(name: str) -> str | None:
    """The zone of a column called "Time (ET)" or "Europe/Paris"."""
    if (found := _ZONE_NAME.search(name)) and is_zone(found[0]):
        return found[0]
    words = re.findall(r"(?<![A-Za-z])[A-Z]{2,4}(?![A-Za-z])", name)
    if found := re.search(r"(?:UTC|GMT) ?([-+])(0?\d|1[0-4])(?::?([0-5]\d))?\b", name):
        return f"{found[1]}{found[2]:0>2}:{found[3] or '00'}"
    return next((_REGIONS[word] for word in words if word in _REGIONS), None)


def _localised(clock: np.ndarray, zone: tzinfo | str) -> np.ndarray:
    local = pd.DatetimeIndex(clock.view("datetime64[ns]"))
    summer, winter = (
        local.tz_localize(zone, ambiguous=np.full(len(local), dst), nonexistent="NaT").asi8
        for dst in (True, False)
    )
    # The hour that autumn repeats: its first pass is in summer time.
    twice = np.flatnonzero(summer != winter)
    again = local[twice].duplicated(keep="first" if clock[0] <= clock[-1] else "last")
    summer[twice[again]] = winter[twice[again]]
    return summer


def _refuse(wrong: np.ndarray, column: Column, what: str) -> None:
    if wrong.any():
        raise PriceFileError(f"{column.where(wrong.argmax())} is not {what}.")


def _from_timestamps(cells: pa.Array, column: Column) -> Times:
    values = np.asarray(cells.cast(pa.timestamp(cells.type.unit)))
    years = values.astype("datetime64[Y]").astype(np.int64) + 1970
    _refuse((years < _YEARS.start) | (years >= _YEARS.stop), column, "a likely time")
    clock = values.astype("datetime64[ns]").view(np.int64)
    if len(clock) > 1 and clock.min() >= 0 and clock.max() < 3_600 * _SECOND:
        raise PriceFileError(
            f"all its times lie in the first hour of 1970, like {column.where(0)}: they were"
            " converted with the wrong unit before the file was saved."
        )
    return Times(clock, ["UTC" if cells.type.tz else None])


def _from_pattern(column: Column, pattern: str) -> Times:
    texts = tidied(column.cells).to_pandas()
    try:
        stamps = pd.to_datetime(texts, format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise PriceFileError(f"date_format {shown(pattern)} is no pattern: {error}") from None
    _refuse(stamps.isna().to_numpy(), column, f"in the date_format {shown(pattern)}")
    return Times(pd.DatetimeIndex(stamps).asi8, ["UTC" if "%z" in pattern.lower() else None])


def _from_numbers(cells: pa.Array, options: Options, column: Column) -> Times:
    alone = replace(column, cells=cells, separator=None)
    mark = options.decimal or numbers.decimal_mark([alone], [])[0]
    values, _ = numbers.parse(cells, mark)
    _refuse(np.isnan(values), column, "a time like the others")
    low, high = values.min(), values.max()
    if options.date_format == "excel" or (low > 366 and _EXCEL_1970 < high < 80_000):
        _refuse((values < 1) | (values > 100_000), column, "a spreadsheet's serial day")
        seconds = np.round((values - _EXCEL_1970) * 86_400).astype(np.int64)
        return Times(seconds * _SECOND, [None], notes=["Times are a spreadsheet's serial days."])
    padded = high < 1e5 and is_text(cells) and matches(cells, r"^\d{6}$").all()
    if low >= 10_000 and high < 1e8 and (values % 1 == 0).all() and (high >= 1e5 or padded):
        if low > 190_000 and high < 210_000 and np.isin(values % 100, range(1, 13)).all():
            raise PriceFileError(
                f"{column.where(0)} may be a month or a day. Pass"
                f" {argument('date_format', '%Y%m')}, or '%y%m%d'."
            )
        width = 6 if high < 1e6 else 8
        return _from_text(pc.utf8_lpad(_digits(values), width, "0"), options, column)
    for pattern, scale in (("%Y%m%d%H", 1e6), ("%Y%m%d%H%M", 1e8), ("%Y%m%d%H%M%S", 1e10)):
        if 1950 * scale < low and high < 2100 * scale:  # as Unix times these would be decades off
            with suppress(pa.ArrowInvalid):
                stamps = pc.strptime(_digits(values), pattern, "ns")
                return Times(np.array(stamps.cast(pa.int64())), [None])
    if max(-low, high) < 1e8:
        raise PriceFileError(
            f"{column.where(0)} is neither a date nor a Unix time. Name the column of times with"
            f" {argument('columns', {'time': 'Date'})}, or its spelling with date_format: 'excel'"
            " for a spreadsheet's serial days, or a pattern such as '%Y'."
        )
    return _from_unix(cells, values, column)


def _digits(values: np.ndarray) -> pa.Array:
    return pa.array(values.astype(np.int64)).cast(pa.string())


def _from_unix(cells: pa.Array, values: np.ndarray, column: Column) -> Times:
    # Some files change unit on the way. Near 1970, though, size says nothing of a single value.
    units = np.searchsorted([1e10, 1e13, 1e16], np.abs(values))
    seconds = values / 1000.0**units
    if seconds.min() < 8e8 or seconds.max() > 4e9:
        units[:] = units.max()
        seconds = values / 1000.0**units
    _refuse(np.abs(seconds) > 5e9, column, "a Unix time")
    ordered = np.sort(seconds)
    if len(ordered) > 2 and ordered[0] < 3e7 and np.diff(ordered).max() > 3e8:
        _refuse(seconds == ordered[0], column, "a Unix time like the others")
    whole = np.floor(values)
    with suppress(pa.ArrowInvalid):  # nanoseconds don't fit in a float
        whole = np.array(cells.cast(pa.int64()))
    scale = 1000 ** (3 - units)
    clock = whole.astype(np.int64) * scale + np.round(values % 1 * scale, -3).astype(np.int64)
    names = " and ".join(_UNITS[unit] for unit in np.unique(units))
    return Times(clock, ["UTC"], notes=[f"Times are Unix {names}."])


def _from_text(cells: pa.Array, options: Options, column: Column) -> Times:
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):  # ISO 8601 throughout needs none of the rest
            cells.slice(0, 20).cast(pa.timestamp("ns", zone))
            return _from_timestamps(cells.cast(pa.timestamp("ns", zone)), column)
    times, texts, text_of = _split_clock(cells, options, column)
    first_rows = np.unique(text_of, return_index=True)[1]
    days, times.notes = _days(texts, options.dayfirst, column.take(first_rows))
    times.clock += days.astype("datetime64[ns]").view(np.int64)[text_of]
    return times


def _split_clock(
    cells: pa.Array, options: Options, column: Column
) -> tuple[Times, list[str], np.ndarray]:
    """Each cell's time of day and zone, the distinct dates that are left, and each cell's date.

    Few dates and few times of day make a million cells, so only distinct ones are looked at.
    """
    for pattern, replacement in _WITHOUT_COLONS:
        some = sample(cells, 200)
        if (matches(some, pattern) & ~matches(some, r"[ T]\d\d?:\d\d")).any():
            cells = pc.replace_substring_regex(cells, pattern, replacement)
    before, clock, after = pc.extract_regex(cells, _AROUND_CLOCK).flatten()
    around = pc.coalesce(pc.binary_join_element_wise(before, after, "\n"), cells)
    around, clock = around.dictionary_encode(), clock.fill_null("0:00").dictionary_encode()
    around_of, clock_of = np.asarray(around.indices), np.asarray(clock.indices)

    hour, minute, second, fraction = pc.extract_regex(clock.dictionary, _CLOCK).flatten()
    hour, minute, second, fraction = (
        np.asarray(digits.cast(pa.int64()))[clock_of]
        for digits in (hour, minute, pc.utf8_lpad(second, 1, "0"), pc.utf8_rpad(fraction, 9, "0"))
    )
    texts: dict[str, int] = {}
    zones: dict[Zone, int] = {}
    facts = []
    for text in around.dictionary.to_pylist():
        day, afternoon, zone = _read_around(text, options)
        facts.append(
            (texts.setdefault(day, len(texts)), afternoon, zones.setdefault(zone, len(zones)))
        )
    text_of, afternoons, zone_of = (
        np.array(fact, np.int32)[around_of] for fact in zip(*facts, strict=True)
    )
    hour = np.where((afternoons < 0) | (hour > 12), hour, hour % 12 + 12 * afternoons)
    seconds = hour * 3_600 + minute * 60 + second
    _refuse((minute > 59) | (second > 60) | (seconds > 86_400), column, "a time")
    return Times(seconds * _SECOND + fraction, list(zones), zone_of), list(texts), text_of


def _read_around(text: str, options: Options) -> tuple[str, int, Zone]:
    """From what surrounds a time of day: the date, 0 or 1 for AM or PM (else -1), and the zone."""
    afternoon, zone = -1, None
    if found := _MERIDIEM.search(text):
        afternoon = int(found[1] in "pP" if found[1] else not found[2])
        text = text.replace(found[0], " ")
    day, _, after = text.partition("\n")
    if (found := _OFFSET.match(after)) and int(found[2]) < 15:
        after = re.sub(r"\(.*\)|\[.*\]|\b[A-Z]{3,4}$", "", after[found.end() :])
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return f"{day} {after}".strip(), afternoon, timezone(-offset if found[1] == "-" else offset)
    text = f"{day} {after}".strip()
    if (found := _ZONE_NAME.search(after)) and is_zone(found[0]):
        return text.replace(found[0], ""), afternoon, found[0]
    for word in re.findall(r"(?<![A-Za-z])(?:[A-Z]{1,4}|utc|gmt)\b", text):
        if word in _UNCLEAR and options.timezone is None:
            raise PriceFileError(
                f"its times are in {word}, which names several zones. Say which, as in"
                f" {argument('timezone', 'America/Chicago')}."
            )
        name = word.upper()
        if name in _HOURS or name in _REGIONS or name in _UNCLEAR:
            zone = timezone(timedelta(hours=_HOURS[name])) if name in _HOURS else _REGIONS.get(name)
            text = re.sub(rf"(?<![A-Za-z]){word}\b", "", text)
    return text, afternoon, zone


def _time_of_day(column: Column, options: Options) -> Times:
    """09:30, 093000, 930, 9, or a spreadsheet's fraction of a day."""
    cells = tidied(column.cells)
    if matches(cells, ":").any():
        cells = pc.replace_substring_regex(cells, r"^(1899|1900|1970)-\d\d-\d\d[ T]", "")
        times, texts, text_of = _split_clock(cells, options, column)
        leftover = np.array([any(map(str.isalnum, text)) for text in texts])
        _refuse(leftover[text_of] | ~matches(cells, ":"), column, "a time of day")
        return times
    values, _ = numbers.parse(cells, "," if matches(cells, ",").any() else ".")
    _refuse(np.isnan(values) | (values < 0), column, "a time of day")
    if values.max() < 1:
        return Times(np.round(values * 86_400).astype(np.int64) * _SECOND, [None])
    _refuse(values % 1 != 0, column, "a time of day")
    digits = pc.max(pc.utf8_length(cells)).as_py()
    scale = 10_000 if digits <= 2 else 100 if digits <= 4 else 1
    hour, rest = np.divmod(values.astype(np.int64) * scale, 10_000)
    minute, second = np.divmod(rest, 100)
    _refuse((hour > 24) | (minute > 59) | (second > 59), column, "a time of day")
    return Times((hour * 3_600 + minute * 60 + second) * _SECOND, [None])


def _days(texts: list[str], dayfirst: bool | None, column: Column) -> tuple[np.ndarray, list[str]]:
    """The days that distinct texts name. One order of day, month and year must explain them all."""
    parts = _date_parts(texts)
    readings = {order: _reading(parts, order) for order in _ORDERS}
    year_last = [("mdy", "dmy")[dayfirst]] if dayfirst is not None else ["dmy", "mdy"]
    year_last.sort(key=lambda order: readings[order].count(None))
    order, rival = year_last[0], readings[year_last[-1]]
    if _year_is_first(readings["ymd"], readings[order], dayfirst, column):
        order, rival = "ymd", readings["ymd"]
    days, dmy, mdy = readings[order], readings["dmy"], readings["mdy"]
    if None in days:
        if dayfirst is None and order != "ymd" and all(map(any, zip(dmy, mdy, strict=True))):
            raise PriceFileError(
                f"its dates mix two orders: {column.where(mdy.index(None))} has the day first, but"
                f" {column.where(dmy.index(None))} has the month first. Export the file again."
            )
        given = "" if dayfirst is None else f" with dayfirst={dayfirst}"
        raise PriceFileError(
            f"{column.where(days.index(None))} is not a date{given}. Correct it or, if all are"
            f" spelled so, give a pattern such as {argument('date_format', '%Y-%j')}."
        )
    if None not in rival and rival != days:
        raise PriceFileError(
            f"day and month can't be told apart: {_two_ways(days, rival, column)}, and no date in"
            f" the file settles it. Pass {argument('dayfirst', True)}, or False if the month comes"
            " first."
        )
    _check_half_converted(parts, _array(days), column)
    doubtless = all(other == days for other in readings.values())
    notes = [] if doubtless else [f"Dates are read as {_ORDERS[order]}."]
    if order == "ymd" and len(parts[0][0]) == 2:  # as Taiwan and Japan write their own years
        notes.append(
            "Its two-digit years are taken to be Gregorian. Convert those of an era first."
        )
    return _array(days), notes


def _date_parts(texts: Sequence[str]) -> list[Parts]:
    """Each text's numbers, with month names read in the language that explains the most words."""
    tokens = [_PARTS.findall(text) for text in texts]
    keys = {token: key(token) for token in {t for some in tokens for t in some if t.isalpha()}}
    words = set(keys.values()) - DATE_FILLERS
    months: dict[str, int] = {}
    unknown = words
    for language in LANGUAGES:
        if not unknown:
            break
        its_months, weekdays = calendar_words(language)
        if len(rest := words - its_months.keys() - weekdays) < len(unknown):
            months, unknown = its_months, rest

    def parts(some: list[str]) -> Parts:
        if any(keys.get(token) in unknown for token in some):
            return ()
        named = [i for i, token in enumerate(some) if keys.get(token) in months]
        # "mar." is both Tuesday and March, and the weekday comes first.
        month = named[-1] if named and sum(map(str.isdigit, some)) < 3 else None
        return tuple(
            f"m{months[keys[token]]}" if i == month else token
            for i, token in enumerate(some)
            if i == month or token.isdigit()
        )

    return list(map(parts, tokens))


def _reading(dates: list[Parts], order: str) -> Reading:
    """Two-digit years are 1950 to 2049, unless the series runs through 1950 from earlier years."""
    fields = [_year_month_day(parts, order) for parts in dates]
    short_years = {int(year) for year, _, _ in fields if len(year) == 2 and year.isdecimal()}
    earliest = 50
    while earliest > 28 and {earliest, earliest - 1} <= short_years:  # the S&P 500 starts in 1928
        earliest -= 1
    return [_day(year, month, day, earliest) for year, month, day in fields]


def _year_month_day(parts: Parts, order: str) -> Parts:
    if len(parts) == 1 and len(parts[0]) in (6, 8):  # 20240131, 310124
        text, year = parts[0], len(parts[0]) - 4
        cut = year if order == "ymd" else 2
        parts = (text[:cut], text[cut : cut + 2], text[cut + 2 :])
    elif len(parts) == 2 and 4 in map(len, parts):  # a month of a year
        parts, order = (*sorted(parts, key=len, reverse=True), "1"), "ymd"
    elif len(parts) != 3:
        return "", "", ""
    elif len(parts[0]) == 4:
        order = "ymd"
    elif parts[0].startswith("m"):
        order = "mdy"
    elif parts[1].startswith("m") and (order == "mdy" or len(parts[2]) == 4):
        order = "dmy"
    return tuple(parts[order.index(letter)] for letter in "ymd")


def _day(year_text: str, month: str, day: str, earliest: int) -> date | None:
    try:
        year = int(year_text)
        if len(year_text) == 2:
            year += 1900 if year >= earliest else 2000
        return date(year, int(month.removeprefix("m")), int(day)) if year in _YEARS else None
    except (ValueError, OverflowError):
        return None


def _disorder(days: np.ndarray) -> int:
    steps = np.diff(days).astype(np.int64)
    return int(min((steps > 0).sum(), (steps < 0).sum()))


def _array(days: Sequence[date | None]) -> np.ndarray:
    return np.array(days, dtype="datetime64[D]")


def _two_ways(one: Reading, other: Reading, column: Column) -> str:
    at, (a, b) = next(
        (at, (a, b)) for at, (a, b) in enumerate(zip(one, other, strict=True)) if a and b and a != b
    )
    return f"{column.where(at)} may be {a.day} {a:%B %Y} or {b.day} {b:%B %Y}"


def _year_is_first(first: Reading, last: Reading, dayfirst: bool | None, column: Column) -> bool:
    """With two-digit years, the wrong end turns days into years, as no series would."""
    both = [(a, b) for a, b in zip(first, last, strict=True) if a and b]
    if len(both) <= len(first) / 2 or all(a == b for a, b in both):
        return first.count(None) < last.count(None)
    if dayfirst is not None:
        return False
    days = [_array(some) for some in zip(*both, strict=True)]
    disorder = list(map(_disorder, days))
    for winner, loser in ((0, 1), (1, 0)):
        if 3 * disorder[winner] < disorder[loser]:
            return winner == 0
    for winner, loser in ((0, 1), (1, 0)):
        if max(disorder) <= 1 + len(both) / 50 and 10 * np.ptp(days[winner]) < np.ptp(days[loser]):
            return winner == 0
    raise PriceFileError(
        f"the year can't be told from the day: {_two_ways(first, last, column)}. If the year is"
        f" last, pass {argument('dayfirst', True)}, or False for the month first; if not, a pattern"
        f" such as {argument('date_format', '%y-%m-%d')}."
    )


def _check_half_converted(parts: list[Parts], days: np.ndarray, column: Column) -> None:
    """A spreadsheet set to the other order swaps the dates it can, and leaves the rest as text."""
    converted = [len(one[0]) == 4 for one in parts]
    if not any(converted) or all(converted):
        return
    pairs = list(zip(days.tolist(), converted, strict=True))
    if all(day.day <= 12 for day, swap in pairs if swap):
        swapped = [date(day.year, day.day, day.month) if swap else day for day, swap in pairs]
        restored = _array(swapped)
        if (_disorder(restored), np.ptp(restored)) < (_disorder(days), np.ptp(days)):
            raise PriceFileError(
                f"a spreadsheet seems to have swapped day and month in some dates:"
                f" {column.where((restored != days).argmax())} is spelled unlike"
                f" {column.where(converted.index(False))}. Use the file as it was downloaded."
            )
