"""`load_candles` and `load_prices`: from a file, a folder or a config to candles and a report."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from . import freqtrade
from .checks import Report, check, faults
from .errors import PriceFileError, about, did_you_mean, listed, shown
from .folders import read_folder
from .formats import read_tables
from .options import read_options
from .series import read_series
from .unpacking import read_bytes, with_caveat

Source = str | os.PathLike[str]
_FULL_REPORTS = 5  # a folder with more series gets a line for each


class Shipped(NamedTuple):
    """A series that a program ships, and lets its users load by a short name."""

    path: Path
    title: str
    fee: float


@dataclass(frozen=True, eq=False)
class Prices:
    """Candles by pair or ticker, with what their source says about trading them."""

    name: str
    candles: dict[str, pd.DataFrame] = field(repr=False)
    fee: float | None  # for each side of a trade
    episode_length: int | None
    report: Report = field(repr=False)
    caveat: str = field(default="", repr=False)  # says so if a file's code page was guessed


def load_candles(path: Source, **options: Any) -> pd.DataFrame:
    """One series: open, high, low, close and volume, oldest first, on a UTC index.

    `path` is a price file or a freqtrade config. The prices are the file's own, faulty ones too
    unless `repair=True`; faults, dropped rows and a guessed code page raise one warning. The
    options are those of `load_prices`.
    """
    return only_series(load(path, options, {}, single=True))


def load_prices(source: Source, **options: Any) -> Prices:
    """Candles that are fit to trade on, for each pair or ticker, with a fee and a report.

    `source` is a price file, a folder of them or a freqtrade config. Most files need no option, and
    an error names the one that is missing. docs/prices.md has the details.

    timeframe      resample to coarser candles: "5m", "4h", "1d"
    timerange      keep a period: "20240101-20240701"
    ticker         which pair, ticker or file of a folder: a name, a list, or "*" for all
    columns        which column is which: {"close": "Last", "volume": 7}
    dayfirst       whether 01/02/2024 is in February
    date_format    a strptime pattern, or "excel"
    timezone       the zone of times that name none (default UTC)
    decimal        "." or ","
    duplicates     "first" or "last": which of the rows with one time to keep
    repair         drop zero prices and fix impossible candles (here the default)
    closes_only    let the close stand for all four prices: for files with only it adjusted
    encoding, sheet, member (of an archive), datadir (of a config), max_megabytes
    """
    return load(source, options, {}, single=False)


def load(
    source: Source, keywords: Mapping[str, Any], shipped: Mapping[str, Shipped], *, single: bool
) -> Prices:
    """Run the stages. `single` asks for one series, and makes `repair=False` the default."""
    options = read_options(keywords, single=single)
    is_name = isinstance(source, str) and not os.path.isfile(source)
    named = shipped.get(str(source).lower()) if is_name else None
    path = _existing_file(named.path if named else source, list(shipped))
    name, fee, episode_length = Path(os.path.abspath(path)).name, None, None
    is_folder = path.is_dir()
    try:
        with about(name):
            data, caveat = (b"", "") if is_folder else read_bytes(path, options)
            if is_folder:
                series, notes = read_folder(path, options)
            elif freqtrade.is_config(data):
                config = freqtrade.Config(path, data)
                fee, episode_length = config.fee, config.episode_length
                series, notes = freqtrade.read_pairs(config, options)
            else:
                options = replace(options, encoding_is_guessed=bool(caveat))
                with with_caveat(caveat):
                    tables = read_tables(data, options)
                    del data  # each stage's input is freed, so that a large file isn't held twice
                    series, notes = check(read_series(tables, options), options)
                notes += [caveat] if caveat else []
    finally:
        pa.default_memory_pool().release_unused()
    if named:
        name, fee, series[0].label = named.title, named.fee, named.title
    by_label = {one.label or name: one for one in series}
    candles = {label: one.candles for label, one in by_label.items()}
    report = Report.of(name, notes, by_label, brief=is_folder and len(series) > _FULL_REPORTS)
    return Prices(name, candles, fee, episode_length, report, caveat)


def only_series(prices: Prices) -> pd.DataFrame:
    """The candles without their report. Faults raise a warning at the call of `load_candles`."""
    ((label, candles),) = prices.candles.items()
    found = [*faults(prices.report.counts[label]), *filter(None, [prices.caveat])]
    if found:
        warnings.warn(f"{prices.name}: {' '.join(found)}", stacklevel=3)
    return candles


def _existing_file(source: Source, shipped: list[str]) -> Path:
    if not isinstance(source, str | os.PathLike) or not str(source).strip():
        names = f", or are one of {listed(shipped)}" if shipped else ""
        given = shown(source) if isinstance(source, str) else type(source).__name__
        raise PriceFileError(f"Prices come from a file's path{names}; not {given}.")
    if "://" in str(source):
        raise PriceFileError("Prices are not downloaded. Save the file, and pass its path.")
    path = Path(os.path.expanduser(source))
    if not os.path.exists(path):
        beside = os.listdir(path.parent) if os.path.isdir(path.parent) else []
        raise FileNotFoundError(
            f"There is no price file {shown(source, 200)}"
            + ("." if path.is_absolute() else f" in {Path.cwd()}.")
            + did_you_mean(path.name, [*beside, *shipped], 0.75, repr)
            + (f" The shipped series are {listed(shipped)}." if shipped else "")
        )
    return path
