"""The options that `load_candles` and `load_prices` share, checked before any file is opened."""

# ruff: noqa: RUF009 - `_option` gives a dataclass field, not a shared default

import codecs
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import pandas as pd

from .errors import PriceFileError, did_you_mean, shown

PRICES = ("open", "high", "low", "close")
FIELDS = (*PRICES, "volume")
USUAL_COLUMNS = {"open": 2, "high": 3, "low": 4, "close": 5}
ALL_TICKERS = "*"
DAY = 86_400
WEEK = 7 * DAY
MONTH = 30 * DAY  # for comparing lengths only: resampling follows the calendar
_UNITS = {"w|wk|week": WEEK, "d|day": DAY, "h|hr|hour": 3_600, "m|t|min|minute": 60}
_UNITS |= {"s|sec|second": 1}
# What a pandas or freqtrade user tries first.
_ALIASES = {"pair": "ticker", "pairs": "ticker", "symbol": "ticker", "tz": "timezone"}


@dataclass(frozen=True, order=True)
class Timeframe:
    """The length of one candle."""

    seconds: float
    months: int = 0

    @classmethod
    def parse(cls, text: str) -> "Timeframe":
        if match := re.fullmatch(r"\s*([1-9]\d{0,4})?\s*([A-Za-z]+)\s*", text):
            count, unit = int(match[1] or 1), match[2]
            if unit == "M" or re.fullmatch("mo|months?", unit.lower()):
                return cls(count * MONTH, count)
            for spellings, seconds in _UNITS.items():
                if re.fullmatch(spellings, re.sub(r"(?<=\w\w)s$", "", unit.lower())):
                    return cls(count * seconds)
        raise PriceFileError(
            f"timeframe {shown(text)} is not a number with one of s, m, h, d, w or M (months),"
            " such as '5m' or '1d'."
        )

    def divides(self, other: "Timeframe") -> bool:
        """Whether whole candles of this length make up one of the other."""
        if self.months:
            return other.months > 0 and other.months % self.months == 0
        ratio = (DAY if other.months else other.seconds) / self.seconds
        return ratio >= 1 and abs(ratio - round(ratio)) < 1e-6

    def __str__(self) -> str:
        if self.months:
            return f"{self.months}M"
        for spellings, seconds in _UNITS.items():
            if self.seconds % seconds == 0:
                return f"{self.seconds // seconds:.0f}{spellings[0]}"
        return f"{self.seconds:g}s"


class TimeRange(NamedTuple):
    """From one instant to another, both included. Either end may be open."""

    text: str
    start: pd.Timestamp | None
    end: pd.Timestamp | None

    @classmethod
    def parse(cls, text: str) -> "TimeRange":
        try:
            start, end = (_instant(part) if part else None for part in text.strip().split("-"))
        except ValueError:
            raise PriceFileError(
                f"timerange {shown(text)} is not two dates like '20240101-20240701'"
                " (either may be left out)."
            ) from None
        if start and end and start > end:
            raise PriceFileError(f"timerange {shown(text)} ends before it starts.")
        return cls(text.strip(), start, end)


def _instant(text: str) -> pd.Timestamp:
    if len(text) in (10, 13):
        return pd.Timestamp(int(text), unit="s" if len(text) == 10 else "ms", tz="UTC")
    if len(text) != 8:
        raise ValueError(text)
    return pd.to_datetime(text, format="%Y%m%d", utc=True)


def is_zone(name: str) -> bool:
    with suppress(LookupError, ValueError, TypeError):
        return pd.Timestamp(0, tz=name) is not None
    return False


def _tickers(value: Any) -> tuple[str, ...] | None:
    names = value if isinstance(value, list | tuple) else [value]
    return tuple(map(str, names)) if all(type(name) in (str, int) for name in names) else None


def _names_column(role: str, column: Any) -> bool:
    if column is None:
        return role in ("volume", "ticker")
    is_pair = role == "time" and isinstance(column, list | tuple) and len(column) == 2
    return role in ("time", "ticker", *FIELDS) and all(
        isinstance(one, str) or (type(one) is int and one >= 1)
        for one in (column if is_pair else [column])
    )


def _option(
    wanted: str, kind: Any = str, test: Any = None, read: Any = None, default: Any = None
) -> Any:
    """A field with what to ask for, its type, a further test, and how to read a value."""
    return field(default_factory=lambda: default, metadata={"rule": (wanted, kind, test, read)})


@dataclass(frozen=True)
class Options:
    """What the caller has settled. docs/prices.md explains each."""

    single: bool = False  # the caller takes just one series
    in_folder: bool = False  # the file is one of a folder's
    encoding_is_guessed: bool = False
    timeframe: Timeframe | None = _option("text such as '5m', '4h' or '1d'", read=Timeframe.parse)
    timerange: TimeRange | None = _option("text such as '20240101-20240701'", read=TimeRange.parse)
    ticker: tuple[str, ...] = _option(
        f"a name, a list of names, or {ALL_TICKERS!r} for all", object, read=_tickers, default=()
    )
    columns: Mapping[str, Any] = _option(
        "a dict from time, open, high, low, close, volume or ticker to a column's name or its"
        " number from 1, such as {'close': 'Last', 'volume': 7}",
        Mapping,
        lambda columns: all(_names_column(*item) for item in columns.items()),
        default={},
    )
    dayfirst: bool | None = _option("True or False", bool)
    date_format: str | None = _option(
        "a strptime pattern such as '%d.%m.%y %H:%M', or 'excel'",
        test=lambda pattern: "%" in pattern or pattern == "excel",
    )
    timezone: str | None = _option("a zone such as 'America/New_York' or '+02:00'", test=is_zone)
    decimal: str | None = _option("'.' or ','", test=lambda mark: mark in (".", ","))
    duplicates: str | None = _option("'first' or 'last'", test=lambda row: row in ("first", "last"))
    repair: bool = _option("True or False", bool, default=False)
    closes_only: bool = _option("True or False", bool, default=False)
    encoding: str | None = _option("an encoding such as 'cp1251'", test=codecs.lookup)
    sheet: str | None = _option("a sheet's name")
    member: str | None = _option("the name of a file in the archive")
    datadir: str | os.PathLike[str] | None = _option("a folder", str | os.PathLike)
    max_megabytes: float = _option(
        "a positive number", int | float, lambda size: size is not True and size > 0, default=300
    )


def read_options(keywords: Mapping[str, Any], *, single: bool) -> Options:
    """Check the caller's keywords. None, or an empty string, leaves an option unset."""
    rules = {one.name: one.metadata["rule"] for one in fields(Options) if one.metadata}
    values: dict[str, Any] = {"repair": not single, "single": single}
    for name, value in keywords.items():
        if name not in rules:
            hint = did_you_mean(_ALIASES.get(name, name), rules, 0.6)
            raise PriceFileError(
                f"Unknown option {shown(name)}.{hint} The options are {', '.join(rules)}."
            )
        if value is None or (isinstance(value, str) and not value):
            continue
        wanted, kind, test, read = rules[name]
        try:
            accepted = isinstance(value, kind) and (not test or test(value))
        except (LookupError, ValueError):  # an unknown encoding
            accepted = False
        values[name] = read(value) if accepted and read else value
        if not accepted or values[name] is None:
            raise PriceFileError(f"{name} must be {wanted}, not {value!r}.")
    return Options(**values)
