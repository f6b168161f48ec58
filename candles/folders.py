"""Read a folder of price files: one series for each file, named by the file's stem."""

import re
from dataclasses import replace
from pathlib import Path

from .checks import check, timeframe_of
from .errors import PriceFileError, about, listed, shown
from .formats import read_tables, unpacked_size
from .freqtrade import is_config
from .options import ALL_TICKERS, Options
from .series import Series, read_series, select
from .unpacking import CLUTTER, check_size, read_bytes, with_caveat

# Formats that are not read are here too, so that their prices are refused and not passed over.
_SUFFIXES = re.compile(
    r"(?i)(?=\.)(\.(csv|tsv|tab|txt|dat|prn|jsonl?|ndjson|xls[xmb]?|ods|feather|arrow|parquet|pq"
    r"|h5|pkl))?(\.tar)?(\.(gz|tgz|zip|bz2|xz|zstd?|7z|rar))?$"
)
_HIDDEN = (".", "~$")  # the second begins Excel's lock files


def read_folder(folder: Path, options: Options) -> tuple[list[Series], list[str]]:
    """The checked series of the files that `ticker` names, or of all, and notes for the report."""
    files, skipped = _price_files(folder)
    contents, caveats = _unpack_all(_chosen(files, options), options)
    # A config is never read as a table, whose errors would quote it.
    skipped += [path.name for path in contents if is_config(contents[path])]
    paths = [path for path in contents if path.name not in skipped]
    if not paths:
        others = f", only {listed(skipped)}. Name a price file, a config or a subfolder"
        raise PriceFileError(f"the folder holds no price file{others if skipped else ''}.")
    series: dict[str, Series] = {}
    for path in paths:
        if twin := series.get(_stem(path).casefold()):
            raise PriceFileError(
                f"{shown(twin.file, 200)} and {shown(path.name, 200)} would both be the series"
                f" {shown(twin.label)}. Rename or remove one."
            )
        guessed = bool(caveats[path])
        one_file = replace(options, ticker=(), in_folder=True, encoding_is_guessed=guessed)
        with about(path.name), with_caveat(caveats[path]):
            (one,) = read_series(read_tables(contents.pop(path), one_file), one_file)
        series[_stem(path).casefold()] = replace(one, label=_stem(path), file=path.name)
    checked, notes = check(list(series.values()), options)
    notes += [f"{path.name}: {caveats[path]}" for path in paths if caveats[path]]
    if not options.timeframe:
        _refuse_mixed_timeframes(checked)
    return checked, [f"Not read from the folder: {listed(skipped)}."] * bool(skipped) + notes


def _stem(path: Path) -> str:
    return _SUFFIXES.sub("", path.name)


def _price_files(folder: Path) -> tuple[list[Path], list[str]]:
    """The price files, and the names of the other visible entries."""
    files, skipped = [], []
    for path in sorted(folder.iterdir()):
        if path.name.startswith(_HIDDEN):
            continue
        if path.is_file() and _stem(path) != path.name and not CLUTTER.search(path.name):
            files.append(path)
        else:
            skipped.append(path.name + "/" * path.is_dir())
    return files, skipped


def _chosen(files: list[Path], options: Options) -> list[Path]:
    stems = list(dict.fromkeys(map(_stem, files)))
    wanted = stems and select(stems, replace(options, ticker=options.ticker or (ALL_TICKERS,)))
    return [path for path in files if _stem(path) in wanted]


def _unpack_all(files: list[Path], options: Options) -> tuple[dict[Path, bytes], dict[Path, str]]:
    """Each file's content and caveat.

    All are measured before any is parsed, so that too large a folder is refused quickly.
    """
    sizes = {path: path.stat().st_size for path in files}
    contents, caveats, total = {}, {}, sum(sizes.values())
    for path in files:
        if total > options.max_megabytes * 1e6:
            break
        with about(path.name):
            contents[path], caveats[path] = read_bytes(path, options)
            size = max(unpacked_size(contents[path]), sizes[path])
        total, sizes[path] = total + size - sizes[path], size
    if files:
        largest = max(files, key=sizes.__getitem__).name
        check_size(total, options, f"its price files together (such as {shown(largest, 200)}) are")
    return contents, caveats


def _refuse_mixed_timeframes(series: list[Series]) -> None:
    steps = {step: one.file for one in series if (step := timeframe_of(one.candles))}
    if len(steps) > 1:
        examples = ", ".join(f"{step} in {shown(steps[step], 200)}" for step in sorted(steps))
        raise PriceFileError(
            f"its files have different timeframes: {examples}. Resample them all with"
            f" timeframe='{max(steps)}' (for a lesson: --set timeframe={max(steps)}), or choose"
            " files with the ticker option."
        )
