"""Stage 5: put candles in order, count and perhaps fix their faults, and report what was done."""

from collections import Counter
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from .adjusted import RAW_CLOSE, adjusted_rows, closes_only
from .errors import PriceFileError, about, argument, listed
from .options import DAY, MONTH, PRICES, USUAL_COLUMNS, WEEK, Options, Timeframe
from .series import Series

_JUMP = 1.45  # just under a 3-for-2 split
_VOLUME_STEP = 500  # a thousandfold, with room for noise
_FAR_OUTSIDE = 1.25
_FIRST_MONDAY = 4 * DAY  # after 1970-01-01, a Thursday
_IMPOSSIBLE = "Impossible candles (open or close outside low to high)"
# What is counted: its name in `counts`, how the report words it, and what was done.
_WORDING = {
    "null_rows": ("Rows with a null or empty price", "dropped"),
    "rows_without_time": ("Rows without a time, such as totals", "dropped"),
    "broken_rows": ("Rows cut short", "dropped"),
    "repeated_headers": ("Headers repeated in the file", "skipped; its parts form one series"),
    "undefined_times": ("Times that summer time skips", "dropped"),
    "out_of_order": ("Rows out of order", "sorted"),
    "duplicates": ("Duplicate rows", "dropped"),
    "conflicts_last": ("Duplicate times with other values", "the last row is kept"),
    "conflicts_first": ("Duplicate times with other values", "the first row is kept"),
    "outside_timerange": ("Candles outside the timerange", "left out"),
    "zero_prices_kept": ("Candles with a zero or negative price", "kept; repair=True drops them"),
    "zero_prices_dropped": ("Candles with a zero or negative price", "dropped"),
    "impossible_kept": (_IMPOSSIBLE, "kept; repair=True fixes them"),
    "impossible_widened": (_IMPOSSIBLE, "high and low widened to fit"),
    "impossible_dropped": ("Impossible candles, off by over 25%", "dropped"),
    "partial": ("Resampled candles made of fewer rows than most", "kept"),
    "gaps": ("Gaps in time, such as weekends", "not filled; the next candle follows at once"),
    "jumps": ("Closes that jump by a factor over 1.45", "kept; check for a split or a typo"),
    "negative_volumes": ("Negative volumes", "read as missing"),
    "missing_volumes": ("Missing volumes", "the money-flow feature, mfi, counts them as zero"),
    "zero_volumes": ("Volumes of zero", "kept"),
    "no_volume": (
        "Candles with no volume",
        "all of them, so the money-flow feature, mfi, is a neutral constant",
    ),
}
# A caller who gets no report is warned of these.
_FAULTS = {"null_rows", "rows_without_time", "broken_rows", "undefined_times", "duplicates"}
_FAULTS |= {"conflicts_last", "zero_prices_kept", "impossible_kept"}


def check(series: list[Series], options: Options) -> tuple[list[Series], list[str]]:
    """The series that have candles in the time range, and a note on the others.

    Each gets one candle for each time, oldest first, in the timeframe that was asked for.
    """
    kept, outside = [], []
    for one in series:
        with about(one.file or (one.label if len(series) > 1 else "")):
            candles = inside = _without_duplicates(_in_order(one), one, options)
            if timerange := options.timerange:
                inside = candles.loc[timerange.start : timerange.end]
                if inside.empty:
                    outside.append(one.label)
                    if len(outside) < len(series):
                        continue
                    raise PriceFileError(
                        f"no candle lies in the timerange {timerange.text}: they run from"
                        f" {_period(candles)}."
                    )
            one.count("outside_timerange", len(candles) - len(inside))
            one.candles = _check_prices(_on_one_scale(inside, one, options), one, options)
            _mask_negative_volumes(one)
            if options.timeframe:
                _resample(one, options.timeframe)
                one.candles = closes_only(one.candles) if options.closes_only else one.candles
            _count_oddities(one)
            kept.append(one)
    note = f"No candles in the timerange for {listed(outside)}: left out."
    return kept, [note] if outside else []


def _in_order(series: Series) -> pd.DataFrame:
    candles = series.candles[series.candles.index.notna()]
    series.count("undefined_times", len(series.candles) - len(candles))
    steps = np.diff(candles.index.asi8)
    forward, back = (steps > 0).sum(), (steps < 0).sum()
    if back > forward:
        series.notes.append("It runs from newest to oldest: reversed.")
        candles = candles.iloc[::-1]
    series.count("out_of_order", min(forward, back))
    return candles.sort_index(kind="stable")


def _without_duplicates(candles: pd.DataFrame, series: Series, options: Options) -> pd.DataFrame:
    if candles.index.is_unique:
        return candles
    repeats = candles[candles.index.duplicated(keep=False)]
    distinct = repeats[~repeats.reset_index().duplicated().to_numpy()].index
    conflicts = distinct[distinct.duplicated()]
    if options.duplicates is None and len(conflicts) > max(2, 0.05 * len(candles)):
        raise PriceFileError(
            f"{len(conflicts):,} rows repeat a time with other prices, first at"
            f" {_moment(conflicts[0])}. If it holds several tickers, name their column with"
            f" {argument('columns', {'ticker': 'its name'})}. If the time of day stands apart, use"
            " columns={'time': ['date column', 'time column']}; if a spreadsheet rounded the times,"
            f" use the original. To keep one row for each time, pass"
            f" {argument('duplicates', 'last')}."
        )
    keep = options.duplicates or "last"
    series.count("duplicates", len(repeats) - len(distinct))
    series.count(f"conflicts_{keep}", len(conflicts))
    return candles[~candles.index.duplicated(keep=keep)]


def _on_one_scale(candles: pd.DataFrame, series: Series, options: Options) -> pd.DataFrame:
    """No repair can join adjusted closes to raw opens: each trade would pay the difference."""
    if options.closes_only:
        series.notes.append(
            "Closes only: open, high and low are set to the close, so an order fills at the next"
            " close, and indicators of the candle's range say little."
        )
        candles = closes_only(candles)
    elif len(mixed := adjusted_rows(candles)):
        raise PriceFileError(
            "its closes seem adjusted for dividends or splits while open, high and low are not,"
            f" as on {_example(mixed, 0)}. Every trade would gain or lose the difference. To trade"
            " on the closes alone, so that an order fills at the next close, pass"
            f" {argument('closes_only', True)}. Or use prices that are all adjusted or all raw."
        )
    return candles.drop(columns=RAW_CLOSE) if RAW_CLOSE in candles else candles


def _example(candles: pd.DataFrame, at: int) -> str:
    prices = ", ".join(f"{name} {candles[name].iloc[at]:g}" for name in PRICES)
    return f"{_moment(candles.index[at])}: {prices}"


def _check_prices(candles: pd.DataFrame, series: Series, options: Options) -> pd.DataFrame:
    opens, highs, lows, closes = (candles[name].to_numpy() for name in PRICES)
    top = np.maximum(np.maximum(opens, highs), np.maximum(lows, closes))
    bottom = np.minimum(np.minimum(opens, highs), np.minimum(lows, closes))
    positive = bottom > 0
    impossible = (top > highs) | (bottom < lows)
    named = all(name in options.columns for name in PRICES)
    if not named and (impossible & positive).sum() > max(2, 0.5 * positive.sum()):
        at = int((impossible & positive).argmax())
        raise PriceFileError(
            f"most candles are impossible, like that of {_example(candles, at)}. The columns are"
            " probably not what their names say. Name all four, as in"
            f" {argument('columns', USUAL_COLUMNS)}."
        )
    if not options.repair:
        series.count("zero_prices_kept", (~positive).sum())
        series.count("impossible_kept", impossible.sum())
        return candles
    usable = positive & (top <= _FAR_OUTSIDE * highs) & (bottom * _FAR_OUTSIDE >= lows)
    if not usable.any():
        raise PriceFileError(
            "every candle has a price of zero or less, or one far outside its range. If a column"
            " is not filled in, let another stand for it, as in"
            f" {argument('columns', {'open': 'Close'})}."
        )
    series.count("zero_prices_dropped", (~positive).sum())
    series.count("impossible_dropped", (positive & ~usable).sum())
    series.count("impossible_widened", (impossible & usable).sum())
    if usable.all() and not impossible.any():
        return candles
    return candles.assign(high=top, low=bottom)[usable]


def _mask_negative_volumes(series: Series) -> None:
    volume = series.candles["volume"]
    if (volume < 0).any():
        series.count("negative_volumes", (volume < 0).sum())
        series.candles = series.candles.assign(volume=volume.mask(volume < 0))


def timeframe_of(candles: pd.DataFrame) -> Timeframe | None:
    """The usual step between sorted, distinct times; None for a single candle."""
    if len(candles) < 2:
        return None
    steps = np.diff(candles.index.asi8) / 1e9
    if np.median(steps) >= 27 * DAY:
        months = round(np.median(steps) / (365.25 / 12 * DAY))
        return Timeframe(months * MONTH, months)
    # Summer time, half days and a late first trade all move a daily candle by some hours.
    steps = np.where(steps >= 0.9 * DAY, np.round(steps / DAY) * DAY, steps)
    values, counts = np.unique(np.where(steps >= 1, steps.round(), steps), return_counts=True)
    # Where few trade, most candles are missing: a shorter step that is common is the true one.
    usual = values[counts.argmax()]
    shorter = values[(counts >= max(3, counts.max() / 5)) & (usual % values == 0)]
    return Timeframe(float(shorter.min(initial=usual)))


def _resample(series: Series, timeframe: Timeframe) -> None:
    """Coarser candles, labelled by their start in UTC. A period without candles gets none."""
    candles, own = series.candles, timeframe_of(series.candles)
    if own is None or own == timeframe:
        return
    if not own.divides(timeframe):
        raise PriceFileError(
            f"its candles are {own} long, so candles of {timeframe} can't be made from them."
            f" Set timeframe to a multiple of {own}, or leave it out."
        )
    unit, length = ("M", timeframe.months) if timeframe.months else ("s", int(timeframe.seconds))
    origin = _FIRST_MONDAY if unit == "s" and length % WEEK == 0 else 0
    ticks = candles.index.values.astype(f"datetime64[{unit}]").astype(np.int64)
    starts = (ticks - (ticks - origin) % length).astype(f"datetime64[{unit}]")
    groups = candles.groupby(pd.DatetimeIndex(starts, tz="UTC", name="time").as_unit("ns"))
    series.candles = groups.agg({"open": "first", "high": "max", "low": "min", "close": "last"})
    series.candles["volume"] = groups["volume"].sum(min_count=1)
    series.notes.append(f"Resampled from {len(candles):,} candles of {own}.")
    sizes = groups.size().to_numpy()
    series.count("partial", (sizes < np.bincount(sizes).argmax()).sum())


def _count_oddities(series: Series) -> None:
    candles = series.candles
    if step := timeframe_of(candles):
        series.count("gaps", (np.diff(candles.index.asi8) > 1.5e9 * step.seconds).sum())
    closes, volume = candles["close"].to_numpy(), candles["volume"]
    series.count("jumps", (np.abs(np.diff(np.log(closes[closes > 0]))) > np.log(_JUMP)).sum())
    if (volume > 0).any():
        series.count("missing_volumes", volume.isna().sum())
        series.count("zero_volumes", (volume == 0).sum())
        _note_volume_step(volume[volume > 0], series)
    else:
        series.count("no_volume", len(candles))


def _note_volume_step(volume: pd.Series, series: Series) -> None:
    """Compares the geometric means of the candles before and after each one."""
    span = int(np.clip(len(volume) // 4, 5, 20))
    steps = np.log(volume).rolling(span).mean().diff(span).shift(1 - span)
    if steps.abs().max() > np.log(_VOLUME_STEP):
        time = steps.abs().idxmax()
        series.notes.append(
            f"The volume {'rises' if steps[time] > 0 else 'falls'} by a factor of"
            f" {np.exp(abs(steps[time])):,.0f} at {_moment(time)}, and stays there (kept; check"
            " whether its unit changes, or two columns swap)."
        )


@dataclass(frozen=True)
class Report:
    """Prints as text, and shows in a notebook as a list.

    `counts[ticker]` holds each thing that was found at least once, such as "gaps".
    """

    sections: tuple[tuple[str, tuple[str, ...]], ...]  # a heading and its lines
    counts: dict[str, dict[str, int]]

    @classmethod
    def of(
        cls, name: str, notes: list[str], series: dict[str, Series], *, brief: bool = False
    ) -> "Report":
        """What holds for all series is said once. `brief` leaves each series a single line."""
        all_notes = [one.notes for one in series.values()]
        shared = [note for note in all_notes[0] if all(note in others for others in all_notes)]
        several = len(series) > 1
        sections = [(f"{name}: {len(series)} series", (*notes, *shared))] if several else []
        counts = {label: one.counts for label, one in series.items()}
        if brief:
            sections = [(sections[0][0], (*sections[0][1], *_totals(series, shared)))]
            sections += [(f"{label}: {_summary(one.candles)}", ()) for label, one in series.items()]
            return cls(tuple(sections), counts)
        for label, one in series.items():
            own = [note for note in one.notes if note not in shared] if several else notes + shared
            title = label if several or label == name else f"{name}, {label}"
            lines = _lines(one.counts) or ["No duplicates, gaps or faulty candles."]
            sections.append((f"{title}: {_summary(one.candles)}", (*own, *lines)))
        return cls(tuple(sections), counts)

    def __repr__(self) -> str:
        lines = [line for title, own in self.sections for line in (title, *(f"  {x}" for x in own))]
        return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)

    def _repr_html_(self) -> str:
        parts = []
        for title, lines in self.sections:
            items = "".join(f"<li>{escape(line)}</li>" for line in lines)
            parts.append(f"<b>{escape(title)}</b><ul>{items}</ul>")
        # The classes stop a notebook from typesetting whatever lies between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def faults(counts: dict[str, int]) -> list[str]:
    return _lines({what: count for what, count in counts.items() if what in _FAULTS})


def _lines(counts: dict[str, int]) -> list[str]:
    return [
        f"{found}: {counts[what]:,} ({done})."
        for what, (found, done) in _WORDING.items()
        if what in counts
    ]


def _totals(series: dict[str, Series], shared: list[str]) -> list[str]:
    """Each note and each total once, with the series that it concerns."""
    totals: Counter[str] = Counter()
    for one in series.values():
        totals.update(one.counts)
    concerned: dict[str, list[str]] = {}
    for label, one in series.items():
        own = [note for note in one.notes if note not in shared]
        for line in own + _lines({what: totals[what] for what in one.counts}):
            concerned.setdefault(line, []).append(label)
    return [
        f"{line} In {'all series' if len(labels) == len(series) else listed(labels, 5)}."
        for line, labels in concerned.items()
    ]


def _moment(time: pd.Timestamp) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S}".removesuffix(":00").removesuffix(" 00:00")


def _period(candles: pd.DataFrame) -> str:
    return f"{_moment(candles.index[0])} to {_moment(candles.index[-1])}"


def _summary(candles: pd.DataFrame) -> str:
    size = f"{len(candles):,} candles of {timeframe_of(candles)}"
    return f"{size if len(candles) > 1 else '1 candle'}, {_period(candles)} UTC"
