"""Stage 3: decide which column is which, by its name or else by how its numbers behave."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import numbers, times
from .cells import (
    Column,
    is_clock,
    is_date,
    is_numeric,
    is_stamp,
    is_text,
    is_value,
    matches,
    may_be_time,
    tidied,
)
from .errors import PriceFileError, argument, listed, shown
from .options import FIELDS, PRICES, USUAL_COLUMNS, Options
from .vocabulary import ADJUSTED, CURRENCIES, FIRST_SUBSTITUTE, NOT_PRICE, NOT_VOLUME, key

Roles = dict[str, Column]  # open, high, low, close and perhaps volume
_SIDES = ("mid", "bid", "ask")  # in order of preference
_COMPACT_DATE = re.compile(r"(19|20)\d\d(0\d|1[012])[0-3]\d")
_UNNAMED = 1.5  # ranks after "Date" and before "Close time"
_ABOUT_ELSE = ("high", "low", "expir", "matur", "updat", "creat", "divid", "52", "first", "last")
_HEAD = 2_000  # rows that are enough to compare columns by
# Files without a header that begin with a Unix time: their width, and the volume's column.
_KNOWN_VOLUMES = {(12, 6), (7, 6), (8, 7)}  # Binance, Kraken's downloads and Kraken's API


@dataclass(frozen=True)
class Layout:
    day: Column
    time_of_day: Column | None
    ticker: Column | None
    series: dict[str, Roles]  # several where tickers stand side by side
    default: str | None  # the series to take unasked, if the others only restate it
    notes: list[str]


def find_layout(columns: list[Column], options: Options) -> Layout:
    """By the caller's `columns`, then by names, and in a file without a header by the numbers."""
    named = {role: name for role, name in options.columns.items() if name is not None}
    time = named.pop("time", None)
    given = {role: _look_up(name, columns) for role, name in named.items()}
    clock: Column | None
    if isinstance(time, list | tuple):
        day, clock = (_look_up(name, columns) for name in time)
    else:
        day = _find_day(columns) if time is None else _look_up(time, columns)
        clock = _clock_beside(day, columns)
    times.require_gregorian(day)
    ticker = given.pop("ticker", None)
    taken = {column.number for column in (day, clock, ticker, *given.values()) if column}
    free = [column for column in columns if column.number not in taken and not holds_dates(column)]
    if "ticker" not in options.columns:
        ticker = next((column for column in free if column.meaning.role == "ticker"), None)
    has_header = any(column.name for column in (*free, *given.values()))
    series = _by_names(free, given) if has_header else {"": _by_shape(free, given, day, clock)}
    if not series:
        raise _unknown_columns(columns, free, given, day, clock)
    for label, roles in series.items():
        if "volume" in options.columns:
            break
        others = {key(other) for other in series if other != label}
        own = [column for column in free if key(_label(column)) not in others]
        if has_header:
            volume = _volume_by_name(own, roles, label)
            if options.encoding_is_guessed:
                _refuse_garbled_volume(own, volume)
        else:
            width = max(column.number for column in columns if column.examples)
            volume = _only_volume(_volumes_by_shape(own, roles, len(columns)), day, width)
        if volume:
            roles["volume"] = volume
    note = "It has no header: the columns are told by how their numbers behave."
    return Layout(day, clock, ticker, series, _default(list(series)), [] if has_header else [note])


def _look_up(name: Any, columns: list[Column]) -> Column:
    if isinstance(name, int):
        found = [column for column in columns if column.number == name]
    else:
        found = [column for column in columns if column.name == name.strip()]
        found = found or [c for c in columns if key(c.name) == key(name)]
    if len(found) != 1:
        have = [column.name for column in columns if column.name]
        raise PriceFileError(
            f"columns names {shown(name)}, but it has {'several such' if found else 'no such'}"
            f" column{'s' * bool(found)}: {listed(have, 30) or 'it has no header'}."
            f" A column's number, from 1 to {len(columns)}, does as well as its name."
        )
    return found[0]


# The columns of times


def holds_dates(column: Column) -> bool:
    """Whether its cells are timestamps or written dates, whatever its name says."""
    if pa.types.is_timestamp(column.cells.type):
        return True
    return is_text(column.cells) and column.mostly(is_date)


def _holds_stamps(column: Column) -> bool:
    """Whether its cells are large numbers in order, as Unix times are and prices are not."""
    if not column.mostly(may_be_time):
        return False
    stamps = [float(text.replace(",", ".")) for text in column.examples if is_stamp(text)]
    steps = np.diff(stamps)
    in_order = min((steps > 0).sum(), (steps < 0).sum()) <= 0.1 * len(steps)
    return bool(stamps and in_order and (steps.any() or len(stamps) == 1))


def _find_day(columns: list[Column]) -> Column:
    """The column of dates, with or without the time of day."""
    candidates = [column for column in columns if not column.mostly(is_clock)]
    ranked = [(rank, c) for c in candidates if (rank := _rank(c, columns)) is not None]
    if composed := _composed(columns, ("year", "month", "day"), "-", 3):
        ranked.append((1.0, composed))
    # Failing those, by its name alone, so that an error shows the cell that is no date.
    ranked = ranked or [(0, column) for column in candidates if column.meaning.role == "time"]
    if not ranked:
        for column in candidates:
            times.require_gregorian(column)
        raise PriceFileError(
            "no column holds dates or Unix times. If one does, name it with"
            f" {argument('columns', {'time': columns[0].name or 1})}, and its spelling with"
            " date_format."
        )
    return min(ranked, key=lambda item: (item[0], *_preference(item[1])))[1]


def _preference(column: Column) -> tuple[int, float]:
    """Of two equal names the finer; then a Unix time, which needs no guess; the earlier."""
    head = column.cells.slice(0, 500)
    fineness = round(4 * pc.count_distinct(head).as_py() / len(head))  # a stray cell must not count
    stamps = (text.split(".")[0] for text in column.examples if _is_unix(column))
    return -fineness, min((float(text) for text in stamps if text.isdigit()), default=np.inf)


def _rank(column: Column, columns: list[Column]) -> float | None:
    """Lower for a likelier column of candle times; None for one that holds no times."""
    role, dated = column.meaning.role, holds_dates(column)
    if not dated and (role in FIELDS or not column.mostly(may_be_time)):
        return None
    if any(word in key(column.name) for word in _ABOUT_ELSE):
        return 3.0 if dated or role == "time" else None
    if role == "time":
        may_be_clock = _is_short(column) and key(column.name) in ("time", "zeit", "время")
        in_utc = key(column.meaning.qualifier).endswith(("utc", "gmt"))
        qualified = -0.1 if in_utc else 0.2 * bool(column.meaning.qualifier)
        return column.meaning.rank + qualified + 0.3 * may_be_clock
    if dated:
        return _UNNAMED
    # Numbers under no telling name must be in order, and stand where times do or look like them.
    first = next(other for other in columns if not other.mostly(lambda text: not is_value(text)))
    if _is_unix(column) or column.mostly(_COMPACT_DATE.fullmatch):
        return _UNNAMED + 0.1 if column is first or _holds_stamps(column) else None
    return _UNNAMED + 0.2 if column in (first, columns[-1]) and _holds_stamps(column) else None


def _is_unix(column: Column) -> bool:
    return column.mostly(lambda text: len(text) >= 9 and text[:9].isdigit())


def _is_short(column: Column) -> bool:
    return column.mostly(lambda text: len(text) <= 6 and text.isdigit())


def _clock_beside(day: Column, columns: list[Column]) -> Column | None:
    """The column with the time of day, if that stands apart."""
    for column in columns:
        role = column.meaning.role
        named = role in ("time", "hour", "minute") and not column.meaning.qualifier
        if column is day or not (named or (role is None and abs(column.number - day.number) == 1)):
            continue
        if column.mostly(is_clock):
            return column
        if holds_dates(column):
            continue
        if role == "hour":
            return _composed(columns, ("hour", "minute", "second"), ":", 2) or column
        short, fraction = _is_short(column), column.mostly(lambda t: t[:2] in ("0", "0.", "0,"))
        if role == "time" and key(column.name) != "period" and (short or fraction):
            return column
        if not column.name and column.number > day.number and short and _like_clock(column, day):
            return column
    return None


def _like_clock(column: Column, day: Column) -> bool:
    """093000 or 0930 in a column without a name, beside dates that repeat."""
    days, texts = day.cells.slice(0, 500), column.examples
    if pc.count_distinct(days).as_py() > 0.6 * len(days):
        return False
    if all(len(text) in (5, 6) or text == "0" for text in texts):
        return all(text.endswith("0") and int(text) % 10_000 < 6_000 for text in texts)
    return any(text.startswith("0") for text in texts) and all(len(text) == 4 for text in texts)


def _composed(columns: list[Column], roles: tuple, joiner: str, needed: int) -> Column | None:
    """One column from those of several roles, such as year, month and day."""
    by_role = {column.meaning.role: column for column in columns}
    found = [by_role[role] for role in takewhile(by_role.get, roles)]
    if len(found) < needed:
        return None
    whole = (pc.replace_substring_regex(tidied(column.cells), r"\.0+$", "") for column in found)
    parts = (pc.utf8_lpad(digits, 2, "0") for digits in whole)
    return replace(found[0], cells=pc.binary_join_element_wise(*parts, joiner))


def _newest_first(day: Column, clock: Column | None) -> bool:
    """Whether the first rows run backwards in time."""
    dated = np.flatnonzero(list(map(may_be_time, tidied(day.cells[:_HEAD]).to_pylist())))
    for dayfirst in (None, True, False):  # an ambiguous date is refused later, with its line
        with suppress(ValueError):
            options = Options(dayfirst=dayfirst, timezone="UTC")
            found = times.parse(day.take(dated), clock and clock.take(dated), options)
            return bool(np.sign(np.diff(found.clock)).sum() < 0)
    return False


# Prices and volume, by name


def _label(column: Column) -> str:
    return f"{column.group} {column.meaning.qualifier}".strip()


def _without_currency(column: Column) -> str:
    return " ".join(w for w in _label(column).split() if key(w) not in CURRENCIES)


def _by_names(free: list[Column], given: Roles) -> dict[str, Roles]:
    """Every whole set of four prices, by what sets it apart: "AAPL", "Bid", "Adj" or nothing."""
    priced = [c for c in free if c.meaning.role in PRICES and not c.meaning.says(NOT_PRICE)]
    wanted = [role for role in PRICES if role not in given]
    if not wanted:
        return {"": dict(given)}
    for label_of in (_label, _without_currency):
        groups: dict[str, dict[Any, list[Column]]] = defaultdict(lambda: defaultdict(list))
        labels: dict[str, str] = {}
        for column in priced:
            label = labels.setdefault(key(label_of(column)), label_of(column))
            groups[label][column.meaning.role].append(column)
        whole = {label: group for label, group in groups.items() if all(group[r] for r in wanted)}
        if given:  # "Adj Close" must not complete the caller's three columns unasked
            whole = {label: g for label, g in whole.items() if not label or len(wanted) > 2}
        if whole:
            return {
                label: {role: _best(group[role]) for role in wanted} | given
                for label, group in whole.items()
            }
    return {}


def _best(columns: list[Column]) -> Column:
    """The surest name among columns of one role, passing over empty ones."""
    filled = [column for column in columns if _has_numbers(column)] or columns
    best, *rest = sorted(filled, key=lambda column: column.meaning.rank)
    for other in rest:
        if other.meaning.rank == best.meaning.rank and not other.cells.equals(best.cells):
            role = str(best.meaning.role)
            raise PriceFileError(
                f"both {best} (column {best.number}) and {other} (column {other.number}) could be"
                f" the {role}. Choose by name or number with"
                f" {argument('columns', {role: best.number})}."
            )
    return best


def _has_numbers(column: Column) -> bool:
    """Whether any cell is a number other than zero."""
    if is_numeric(column.cells):
        return bool((np.asarray(column.cells.fill_null(0)) > 0).any())
    return is_text(column.cells) and any(
        matches(cells, r"^[^a-zA-Z]*[1-9]|^[A-Z]{1,3}\W*[1-9]").any()
        for cells in (column.cells.slice(0, 100), column.cells)
    )


def _default(labels: list[str]) -> str | None:
    """The plain prices beside adjusted or derived ones, or one side of a quote."""
    if len(labels) == 1 or "" in labels:
        return labels[0] if len(labels) == 1 else ""
    sides = {key(label): label for label in labels}
    sides = {{"b": "bid", "a": "ask", "offer": "ask"}.get(k, k): v for k, v in sides.items()}
    if sides.keys() <= set(_SIDES):
        return next(sides[side] for side in _SIDES if side in sides)
    return None


def _volume_by_name(free: list[Column], roles: Roles, label: str) -> Column | None:
    """Units traded, before tick counts, before money."""
    found = [column for column in free if column.meaning.role == "volume"]
    found = [c for c in found if _label(c) == label or not c.meaning.says(NOT_VOLUME)]
    found = [column for column in found if column.group == roles["close"].group]
    if len(found) < 2:
        return found[0] if found else None
    if any(key(column.name).startswith("stu") for column in found):
        found = [c for c in found if key(c.name) != "volumen"]  # beside "Stücke", turnover
    heads, close = {column: _head(column) for column in found}, _head(roles["close"])
    return min(
        found,
        key=lambda column: (
            not _has_numbers(column),
            _is_turnover(column, heads, close),
            column.meaning.says(ADJUSTED) and key(_label(column)) != key(label),
            column.meaning.rank,
            key(_label(column)) != key(label),
        ),
    )


def _refuse_garbled_volume(free: list[Column], volume: Column | None) -> None:
    """A wrong code page would leave no volume, or tick counts or turnover in its place."""
    if volume and volume.meaning.rank < FIRST_SUBSTITUTE:
        return
    for column in free:
        is_unknown = column.meaning.role is None and not column.name.isascii()
        if is_unknown and _has_numbers(column) and not (_head(column) < 0).any():
            raise PriceFileError(
                f"the name of column {column.number}, {column}, may be a garbled word for the"
                f" volume. If it is, pass {argument('columns', {'volume': column.number})}; if the"
                " file has no volume, pass None in place of the number."
            )


def _unknown_columns(
    columns: list[Column], free: list[Column], given: Roles, day: Column, clock: Column | None
) -> PriceFileError:
    """Names what is missing and, if the numbers show it, the mapping that would do."""
    known = {column.meaning.role for column in free if not _without_currency(column)} | set(given)
    missing = [role for role in PRICES if role not in known] or list(PRICES)
    names = [column.name for column in columns]
    text = f"no column is known as the {' or '.join(missing)}; it has {listed(names, 30)}."

    def spelled(column: Column) -> str | int:
        usable = names.count(column.name) == 1 and 0 < len(column.name) < 40
        return column.name if usable else column.number

    if guess := _guess_prices([*free, *given.values()], day, clock)[0]:
        if volumes := _volumes_by_shape(free, guess, len(columns)):
            guess["volume"] = volumes[0]
        example = {role: spelled(column) for role, column in guess.items()}
        return PriceFileError(f"{text} If this is right, pass {argument('columns', example)}.")
    closes = [column for column in free if column.meaning.role == "close"]
    closes = closes or list(_numeric_heads(free, day))
    if closes and {"high", "low"} <= set(missing):
        return PriceFileError(
            f"{text} Name them with the columns option. If there is only one price a row, let it"
            " stand for all four (indicators of the candle's range then say little):"
            f" {argument('columns', dict.fromkeys(PRICES, spelled(closes[0])))}."
        )
    example = dict.fromkeys(missing, "its name")
    return PriceFileError(f"{text} Say which it is with {argument('columns', example)}.")


# Prices and volume, by how the numbers behave


def _head(column: Column) -> np.ndarray:
    """The column's first numbers."""
    head, mark = replace(column, cells=column.cells[:_HEAD]), "."
    with suppress(PriceFileError):
        mark = numbers.decimal_mark([head], [])[0]
    return numbers.parse(head.cells, mark)[0]


def _numeric_heads(columns: list[Column], day: Column) -> dict[Column, np.ndarray]:
    """The first values of the columns of numbers, going away from the times."""
    values = {column: _head(column) for column in columns}
    numeric = [column for column in values if np.isfinite(values[column]).mean() > 0.5]
    backwards = all(column.number < day.number for column in numeric)
    numeric.sort(key=lambda column: column.number, reverse=backwards)
    return {column: values[column] for column in numeric}


def _by_shape(free: list[Column], given: Roles, day: Column, clock: Column | None) -> Roles:
    prices = [column for role, column in given.items() if role in PRICES]
    if len(prices) == len(PRICES):
        return dict(given)
    guess, sure = _guess_prices([*free, *prices], day, clock)
    agrees = all(given.get(role, found) is found for role, found in guess.items())
    if guess and agrees and (sure or given.keys() & {"open", "close"}):
        return guess | given
    cause, example = "four columns of open, high, low and close", USUAL_COLUMNS
    if guess:
        cause = "which columns are open and close"
        example = {role: column.number for role, column in guess.items()}
    raise PriceFileError(
        f"it has no header, and its numbers don't show {cause}. Give all four by number, from 1,"
        f" as in {argument('columns', example)}."
    )


def _guess_prices(columns: list[Column], day: Column, clock: Column | None) -> tuple[Roles, bool]:
    """The first four neighbours of which one is always highest and another always lowest.

    Of the other two, the open is the one that lies nearer to the other's value a candle earlier.
    The flag says whether the evidence for that is strong.
    """
    values, step = _numeric_heads(columns, day), -1 if _newest_first(day, clock) else 1
    columns, heads = list(values), list(values.values())
    for at in range(len(columns) - 3):
        rows = np.column_stack(heads[at : at + 4])
        rows = rows[(rows > 0).all(axis=1)][::step]
        if not len(rows) or np.median(rows.max(axis=1) / rows.min(axis=1)) > 2:
            continue
        if _begins_with_adjusted_close(rows, heads[at + 1], heads[at + 4 :]):
            continue
        inside = (rows[:, 2:3] <= rows) & (rows <= rows[:, 1:2])
        if len(rows) > 10 and inside[:, 0].all() and inside[:, 3].mean() < 0.8:
            # The usual order with an adjusted close, which must not pass for the low or the high.
            return dict(zip(PRICES, columns[at:], strict=False)), True
        highest = (rows == rows.max(axis=1, keepdims=True)).mean(axis=0)
        lowest = (rows == rows.min(axis=1, keepdims=True)).mean(axis=0)
        # A tie goes to the usual order: open, high, low, close.
        high = max((1, 2, 0, 3), key=lambda i: highest[i])
        low = max((i for i in (2, 1, 3, 0) if i != high), key=lambda i: lowest[i])
        if min(highest[high], lowest[low]) < 0.8:
            continue
        first, last = (i for i in range(4) if i not in (high, low))
        lead, closeness = _evidence_of_opening(rows[:, first], rows[:, last])
        if (high, low) == (1, 2):  # the usual order, which only strong evidence overturns
            swap, sure = lead < -2.5, lead >= -2.5 or (lead < -3 and closeness < 0.25)
        else:
            swap, sure = lead < 0, abs(lead) >= 2.5 or (rows[:, first] == rows[:, last]).all()
        order = (last, high, low, first) if swap else (first, high, low, last)
        return {role: columns[at + i] for role, i in zip(PRICES, order, strict=True)}, bool(sure)
    return {}, False


def _evidence_of_opening(one: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """A sign test's z for "`one` opens where `other` closed" against the reverse.

    With it comes the size of the overnight moves in the better reading over that in the worse.
    """
    moves, reverse = np.abs(one[1:] - other[:-1]), np.abs(other[1:] - one[:-1])
    signs = np.sign(reverse - moves)
    if not signs.any():
        return 0.0, 1.0
    less, more = sorted([moves.sum(), reverse.sum()])
    return float(signs.sum() / np.sqrt(np.count_nonzero(signs))), float(less / more)


def _begins_with_adjusted_close(
    rows: np.ndarray, second: np.ndarray, later: list[np.ndarray]
) -> bool:
    """Whether the first of four only follows the second, while a fifth price is still to come."""
    if len(rows) < 3 or not later or not _follows_price(later[0], second):
        return False
    logs = np.log(rows)
    return bool(
        np.abs(np.diff(logs[:, 0] - logs[:, 1])).mean() < 0.1 * np.abs(np.diff(logs[:, 1])).mean()
    )


def _only_volume(found: list[Column], day: Column, width: int) -> Column | None:
    if len(found) > 1 and not (_is_unix(day) and (width, found[0].number) in _KNOWN_VOLUMES):
        places = sorted(column.number for column in found)
        raise PriceFileError(
            f"it has no header, and column {' or '.join(map(str, places))} could be the volume."
            f" Choose one, as in {argument('columns', {'volume': places[0]})}, or None for none."
        )
    return found[0] if found else None


def _volumes_by_shape(free: list[Column], roles: Roles, width: int) -> list[Column]:
    """The columns that are no price, time, counter or turnover: first those after the prices."""
    prices = sorted(roles[role].number for role in PRICES)
    close = _head(roles["close"])
    backwards = roles["open"].number == prices[-1] and roles["close"].number == prices[0]
    side = -1 if backwards and width == prices[-1] + 1 else 1
    offsets = {column: column.number - prices[0] for column in free if column.number not in prices}
    found = {}
    for column in sorted(offsets, key=lambda c: (side * offsets[c] < 0, abs(offsets[c]))):
        values = _head(column)
        counter = column.number == 1 and set(np.diff(values)) in ({1}, {-1})
        if counter or (values < 0).any() or not np.isfinite(values).any():
            continue
        is_time = np.nanmin(values) > 9e8 and len(values) > 5 and _holds_stamps(column)
        if not is_time and not _follows_price(values, close):
            found[column] = values
    units = [column for column in found if not _is_turnover(column, found, close)]
    return [column for column in units if np.nanstd(found[column]) > 0] or units[:1]


def _follows_price(values: np.ndarray, close: np.ndarray) -> bool:
    """Whether a column moves with the close, as a VWAP or an adjusted close does."""
    ratio = _log_ratio(values, close)
    if len(ratio) < 3:
        return bool(len(ratio)) and bool(np.abs(ratio).max() < 0.05)
    if not -4 < np.median(ratio) < 0.3:  # adjusting for splits and dividends lowers old prices
        return False
    own_moves = np.abs(np.diff(np.log(close[(values > 0) & (close > 0)]))).mean()
    steady = np.median(np.abs(np.diff(ratio))) <= 0.3 * own_moves
    return bool(steady or np.median(np.abs(ratio)) <= 3 * own_moves)


def _is_turnover(column: Column, heads: dict[Column, np.ndarray], close: np.ndarray) -> bool:
    """Whether the column is another one times the price, rather than the reverse."""
    money = heads[column]
    for units in (values for other, values in heads.items() if other is not column):
        error, reverse = _log_ratio(money, units * close), _log_ratio(units, money * close)
        if len(error) and np.median(np.abs(error)) < min(0.1, 0.5 * np.median(np.abs(reverse))):
            return True
    return False


def _log_ratio(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    both = (one > 0) & (other > 0)
    return np.log(one[both] / other[both])
