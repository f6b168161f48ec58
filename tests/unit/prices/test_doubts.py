"""Where a file can be read in two ways, the error names the option, and the option settles it."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from course.market.prices import PriceFileError, load_candles, load_prices

from .sample import assert_same, candles, read, text, values

A, B = candles(), candles(level=50, seed=1)
CASES = Path(__file__).parents[2] / "support" / "cases"
LONG = "Date,{},Open,High,Low,Close,Volume"


def refusal(path, pattern, **options):
    """The options that the error offers for a lesson's command line."""
    with pytest.raises(PriceFileError, match=pattern) as caught:
        load_prices(path, **options)
    offered = re.search(r"--set ('read_options=.*?\}')\)", str(caught.value))
    return offered and json.loads(shlex.split(offered[1])[0].partition("=")[2])


@pytest.mark.parametrize("step", ["1D", "1h"])
def test_day_and_month_that_cannot_be_told_apart(save, step):
    frame = candles(12, step, "2021-03-01 20:00")
    path = save(text(frame, row="{t:%d/%m/%Y %H:%M},{ohlc},{v}"))
    options = refusal(path, "day and month.*line 2 may be 1 March 2021 or 3 January 2021")
    assert_same(read(path, **options), frame)
    assert read(path, dayfirst=False).index[0] == pd.Timestamp("2021-01-03 20:00Z")


def test_one_late_date_settles_day_and_month_for_all(save):
    frame = candles(300, "1h")
    for pattern in ("%d/%m/%Y", "%m/%d/%Y"):
        assert_same(read(save(text(frame, row=f"{{t:{pattern} %H:%M}},{{ohlc}},{{v}}"))), frame)


def test_dayfirst_never_overrules_a_date(save):
    assert_same(read(save(text(A)), dayfirst=True), A)
    assert_same(read(save(text(A, row="{t:%Y%m%d},{ohlc},{v}")), dayfirst=True), A)
    path = save(text(A, row="{t:%m/%d/%Y},{ohlc},{v}"))
    refusal(path, "'03/13/2021' in 'Date', line 14 is not a date with dayfirst=True", dayfirst=True)


@pytest.mark.parametrize("pattern", ["%y-%m-%d", "%d.%m.%y", "%m/%d/%y"])
def test_two_digit_years(save, pattern):
    frame = candles(start="1999-12-10")
    assert_same(read(save(text(frame, row=f"{{t:{pattern}}},{{ohlc}},{{v}}"))), frame)
    assert_same(read(save(text(A, row=f"{{t:{pattern}}},{{ohlc}},{{v}}"))), A)


@pytest.mark.parametrize(
    ("start", "months"),
    [
        ("1950-01-20", 9),
        ("1962-01-20", 800),
        ("1928-01-20", 1_170),
        ("2026-01-20", 60),
        ("2049-01-20", 9),
    ],
)
def test_the_century_depends_on_the_file_and_not_on_today(save, start, months):
    frame = candles(months, "30D", start)
    assert_same(read(save(text(frame, row="{t:%m/%d/%y},{ohlc},{v}"))), frame)


def test_a_year_that_cannot_be_told_from_the_day(save):
    frame = candles(9, "1h", "2021-03-15")
    path = save(text(frame, row="{t:%y-%m-%d %H:%M},{ohlc},{v}"))
    refusal(path, "year can't be told from the day.*date_format")
    assert_same(read(path, date_format="%y-%m-%d %H:%M"), frame)


def test_a_wrong_date_does_not_turn_the_others_round(save):
    content = text(A, row="{t:%d/%m/%y},{ohlc},{v}").replace("01/04/21", "31/04/21")
    refusal(save(content), "'31/04/21' in 'Date', line 33 is not a date")


def test_dates_in_two_orders(save):
    content = text(A, row="{t:%d/%m/%Y},{ohlc},{v}").replace("20/03/2021", "03/20/2021")
    refusal(save(content), "mix two orders.*line 14.*line 21")


def test_dates_that_a_spreadsheet_half_converted(save):
    def spelled(day):
        return f"{day:%Y-%d-%m}" if day.day <= 12 else f"{day:%d/%m/%Y}"

    lines = [f"{spelled(row['t'])},{row['ohlc']}" for row in values(A)]
    refusal(save("\n".join(["Date,Open,High,Low,Close", *lines])), "swapped day and month")


def test_local_times(save):
    frame = candles(30, "1h", "2021-11-06 20:00")  # New York has 01:00 twice
    path = save(text(frame, row="{ny:%F %T},{ohlc},{v}"))
    assert_same(read(path, timezone="America/New_York"), frame)
    assert "read as UTC" in str(load_prices(path).report)
    path = save(text(frame[::-1], row="{ny:%F %T} CST,{ohlc},{v}"))
    refusal(path, "CST, which names several zones.*timezone=")
    assert_same(read(path, timezone="America/New_York"), frame)


def test_a_mark_that_may_be_decimal_or_thousands(save):
    frame = candles(level=70_000, digits=0)
    points = "{t:%F};{o:_.0f};{h:_.0f};{l:_.0f};{c:_.0f}"
    path = save(text(frame, "Date;Open;High;Low;Close", points).replace("_", "."))
    refusal(path, r"may be 69\.912 or 69912.*decimal=")
    assert read(path, decimal=",")["close"].tolist() == frame["close"].tolist()
    assert read(path, decimal=".")["close"].tolist() == (frame["close"] / 1000).tolist()


def test_points_in_prices_and_volumes_alike_are_a_doubt_in_any_file(save):
    frame = candles(level=70_000, digits=0)
    row = "{t:%F},{o:_.0f},{h:_.0f},{l:_.0f},{c:_.0f},{v:_}"
    path = save(text(frame, row=row).replace("_", "."))
    refusal(path, "decimal=")
    assert_same(read(path, decimal=","), frame)


def test_another_column_settles_the_decimal_mark(save):
    frame = candles(level=70_000, digits=0)
    row = '{t:%F},"{o:,.0f}","{h:,.0f}","{l:,.0f}","{c:,.0f}","{v:,}",0.5%'
    content = text(frame, "Date,Open,High,Low,Close,Volume,Change", row)
    assert_same(read(save(content)), frame)
    yen = candles(level=110, digits=3)
    assert_same(read(save(text(yen, "", "{t:%F};{o:.3f};{h:.3f};{l:.3f};{c:.3f};{v}"))), yen)


def test_unknown_columns_come_with_a_mapping_to_paste(save):
    path = save(text(A, "Wann,It's,Oben,Unten,$(Ende),Menge"))
    options = refusal(path, "no column is known as the open or high or low or close")
    assert_same(read(path, **options), A)


def test_one_unknown_column(save):
    path = save(text(A, "Date,Open,High,Low,Adj Close,Traded"))
    refusal(path, "no column is known as the close.*columns=")
    assert_same(read(path, columns={"close": "adj close", "volume": 6}), A)
    assert "Not used: 'Traded'" in str(load_prices(path, columns={"close": 5}).report)
    refusal(path, "names 'Last', but it has no such column", columns={"close": "Last"})


def test_a_single_price_may_stand_for_all_four(save):
    path = save(text(A, "DATE,SP500", "{t:%F},{c}"))
    found = read(path, **refusal(path, "only one price"))
    assert found["open"].tolist() == found["close"].tolist() == A["close"].tolist()


def test_two_columns_of_one_name(save):
    path = save(text(A, "Date,Open,High,Low,Close,Close,Volume", "{t:%F},{ohlc},{adj},{v}"))
    assert_same(read(path, **refusal(path, "could be the close")), A)


def test_names_that_the_numbers_contradict(save):
    refusal(save(text(A, "Date,Open,Low,High,Close,Volume")), "most candles are impossible")


def test_an_unusual_order_without_header_needs_enough_rows(save):
    path = save(text(A[:3], "", "{s},{l},{h},{o},{c},{v}"))
    assert_same(read(path, **refusal(path, "which columns are open and close")), A[:3])


def wide(**frames):
    return pd.concat(
        {name: frame.rename(columns=str.title) for name, frame in frames.items()}, axis=1
    )


def stacked(header, first, second):
    rows = (
        text(frame, "", f"{{t:%F}},{name},{{ohlc}},{{v}}")
        for name, frame in ((first, A), (second, B))
    )
    return LONG.format(header) + "\n" + "".join(rows)


WIDE = wide(LOW=A, DE=B)
SEVERAL = {
    "a column": stacked("Symbol", "LOW", "DE"),
    "a column of any name": stacked("Firma", "LOW", "DE"),
    "tickers above names": WIDE.to_csv(),
    "names above tickers": WIDE.swaplevel(axis=1).sort_index(axis=1).to_csv(),
    "joined names": WIDE.set_axis([f"{b}_{a}" for a, b in WIDE.columns], axis=1).to_csv(),
    "joined tickers": WIDE.set_axis([f"{a}.{b}" for a, b in WIDE.columns], axis=1).to_csv(),
    "parquet": WIDE.to_parquet(),
    "json": json.dumps(
        {
            "bars": {
                name: json.loads(frame.reset_index().to_json(orient="records"))
                for name, frame in (("LOW", A), ("DE", B))
            }
        }
    ),
}


@pytest.mark.parametrize("shape", SEVERAL)
def test_several_tickers(save, shape):
    path = save(SEVERAL[shape])
    refusal(path, "several tickers: '(LOW|DE)', '(LOW|DE)'.*ticker=")
    refusal(path, "no ticker 'C'", ticker="C")
    assert_same(load_candles(path, ticker="de"), B)
    both = load_prices(path, ticker="*").candles
    assert_same(both["LOW"], A)
    assert_same(both["DE"], B)


def test_tickers_in_periods_that_do_not_overlap_are_still_two(save):
    later = candles(start="2022-01-01")
    content = text(A, LONG.format("Name"), "{t:%F},A,{ohlc},{v}")
    refusal(save(content + text(later, "", "{t:%F},B,{ohlc},{v}")), "several tickers")


def test_a_ticker_retyped_in_another_case_is_the_same(save):
    content = text(A, LONG.format("Symbol"), "{t:%F},AB,{ohlc},{v}").replace(",AB,", ",ab,", 1)
    assert_same(read(save(content)), A)


def test_a_ticker_that_the_file_does_not_hold(save):
    path = save(text(A, LONG.format("Symbol"), "{t:%F},A,{ohlc},{v}"))
    refusal(path, "no ticker 'B'; it has 'A'", ticker="B")


def test_two_series_with_nothing_to_tell_them_apart(save):
    path = save(text(A) + text(B))
    refusal(path, "40 rows repeat a time with other prices.*duplicates='last'")
    assert_same(read(path, duplicates="first"), A)
    assert_same(read(path, duplicates="last"), B)


def test_one_side_of_a_quote_is_taken_and_the_other_offered(save):
    path = save(wide(Ask=A, Bid=B).to_csv())
    assert_same(read(path), B)
    assert_same(read(path, ticker="ask"), A)
    assert "other prices instead: 'Ask'" in str(load_prices(path).report)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2021-05-01,about 5,6,4,5,1", "'about 5' in 'Open', line 42 is not a number"),
        ("2021-05-01,5,6,4,5,many", "'many' in 'Volume', line 42 is not a number"),
        ('2021-05-01,"5,5","6,5","4,5","5,5",1', "line 42 is not a number like the others"),
        ("2021-05-01,2,100.5,2200,2000,2100,1", "line 42 has more fields"),
        ("2021-02-30,5,6,4,5,1", "'2021-02-30' in 'Date', line 42 is not a date"),
        ("2021-05-01 25:00,5,6,4,5,1", "line 42 is not a time"),
        ('2021-05-01,5,6,4,5,"1', "quotation mark on line 42"),
        ("Date,Close,High,Low,Open,Volume", "second header on line 42"),
    ],
)
def test_a_bad_line_is_named(save, line, cause):
    refusal(save(f"{text(A)}{line}\n{text(candles(9, start='2021-06-01'), '')}"), cause)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"day_first": True}, "Did you mean dayfirst"),
        ({"pair": "A"}, "Did you mean ticker"),
        ({"dayfirst": "false"}, "True or False"),
        ({"columns": {"price": "Last"}}, "columns must be"),
        ({"columns": {"open": 0}}, "number from 1"),
        ({"timezone": "Mars/Olympus"}, "timezone must be"),
        ({"encoding": "klingon"}, "encoding must be"),
        ({"ticker": [1.5]}, "ticker must be"),
        ({"timeframe": "5x"}, "such as '5m'"),
        ({"timerange": "2021"}, "20240101-20240701"),
        ({"timerange": "20220101-20210101"}, "ends before it starts"),
    ],
)
def test_a_wrong_option_is_refused_before_any_reading(options, cause):
    refusal("no such file", cause, **options)


def test_a_missing_file(save):
    path = save(text(A))
    with pytest.raises(FileNotFoundError, match=r"Did you mean 'prices\.csv'"):
        load_prices(path.with_name("price.csv"))
    with pytest.raises(FileNotFoundError, match="Did you mean 'nasdaq'"):
        load_prices("nasdak")


@pytest.mark.parametrize(
    ("row", "places", "volume"),
    [
        ("{t:%F},{ohlc},{n},{v}", "6 or 7", 7),
        ("{t:%F},{v},{ohlc},{n}", "2 or 7", 2),
        ("{s},{ohlc},{n},{v},0,0", "6 or 7", 7),
    ],
)
def test_several_columns_that_could_be_the_volume(save, row, places, volume):
    path = save(text(A, "", row))
    refusal(path, f"no header, and column {places} could be the volume")
    assert_same(read(path, columns={"volume": volume}), A)


def test_an_empty_column_is_not_taken_for_the_volume(save):
    assert_same(read(save(text(A, "", "{t:%F},{ohlc},0,{v}"))), A)


def test_taiwans_exchange_without_a_header():
    path = CASES / "roc_two_digit_years.csv"
    prices = load_prices(path, **refusal(path, "column 2 or 9 could be the volume"))
    assert prices.candles[path.name]["volume"].iloc[0] == 652_314
    assert "two-digit years are taken to be Gregorian" in str(prices.report)


@pytest.mark.parametrize("header", ["Date,Open,High,Low,Close,Volume", ""])
@pytest.mark.parametrize(
    "day",
    [
        *("110/{t:%m/%d}", "110{t:%m%d}", "110年{t:%m}月{t:%d}日", "民國110年{t.month}月{t.day}日"),
        *(
            "2564-{t:%m-%d}",
            "{t:%d/%m}/2564",
            "{t.day} มี.ค. 2564",
            "1400/{t:%m/%d}",
            "1400{t:%m%d}",
        ),
        *("R3.{t.month}.{t.day}", "令和3年{t.month}月{t.day}日"),
    ],
)
def test_years_of_another_calendar(save, header, day):
    refusal(save(text(A, header, day + ",{ohlc},{v}")), "are not Gregorian")


def test_taiwans_years_of_three_digits():
    refusal(CASES / "roc_three_digit_years.csv", "'112/05/02' in '日期' are not Gregorian")


def test_a_lasting_step_in_the_volume_is_reported_and_a_spike_is_not(save):
    def report(scale):
        return str(load_prices(save(text(A.assign(volume=A["volume"] * scale)))).report)

    swapped = str(load_prices(CASES / "volumes_swap.csv").report)
    assert re.search(r"volume falls by a factor of [\d,]{5} at 2019-02-12", swapped)
    assert re.search(r"volume rises .* at 2021-03-21", report([1] * 20 + [1000] * 20))
    assert "stays there" not in report([1] * 20 + [10**6] + [1] * 19)
