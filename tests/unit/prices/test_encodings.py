"""A file in a code page is read right, or else the user is told that its encoding was a guess."""

import random
import re

import pandas as pd
import pytest

from course.market.prices import PriceFileError, load_candles, load_prices

from .sample import assert_same, candles, read, text

FRAME = candles(start="2021-02-01")
TURKISH = "Tarih,Açılış,Yüksek,Düşük,Kapanış,Hacim"
CHINESE = "日期,开盘,最高,最低,收盘,成交量"
GUESSED = "encoding was guessed to be .* encoding="


def assert_read_or_explained(path, encoding):
    assert_same(read(path, encoding=encoding), FRAME)
    try:
        found = read(path)
    except PriceFileError as error:
        assert re.search(GUESSED, str(error))
    else:
        assert_same(found, FRAME)


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        (TURKISH, "cp1254"),
        (CHINESE, "gbk"),
        ("Dato,Åpning,Høy,Lav,Sluttkurs,Volum", "cp1252"),
        ("Datum,Eröffn.,Hoch,Tief,Schluss,Volumen", "cp1252"),
        ("Data,Otwarcie,Najwyższy,Najniższy,Zamknięcie,Wolumen", "cp1250"),
        ("日期,開盤價,最高價,最低價,收盤價,成交股數", "cp950"),
    ],
)
def test_a_column_keeps_its_own_name(save, header, encoding):
    path = save(text(FRAME, header), encoding=encoding)
    _, opening, high, *_ = header.split(",")
    assert f"open from '{opening}', high from '{high}'" in str(
        load_prices(path, encoding=encoding).report
    )
    assert_read_or_explained(path, encoding)


@pytest.mark.parametrize(
    ("sign", "encoding"),
    [("£", "cp1252"), ("¥", "cp1252"), ("€", "cp1252"), ("€", "utf-8"), ("₹", "utf-8")],
)
def test_a_currency_sign_before_every_price(save, sign, encoding):
    content = text(FRAME, row="{t:%F},${o},${h},${l},${c},{v}").replace("$", sign)
    assert_read_or_explained(save(content, encoding=encoding), encoding)


def test_a_volume_in_hundreds_of_millions(save):
    path = save(text(FRAME, CHINESE, "{t:%F},{ohlc},{k}亿"), encoding="gbk")
    assert_same(read(path, encoding="gbk"), FRAME.assign(volume=FRAME["volume"] * 1e5))


def test_month_names_in_a_code_page(save):
    content = text(FRAME, TURKISH, "{t:%d %b %Y},{ohlc},{v}").replace("Feb", "Şub")
    assert_read_or_explained(save(content, encoding="cp1254"), "cp1254")


@pytest.mark.parametrize("turnover", ["Amount", "Note"])
@pytest.mark.parametrize(
    ("name", "encoding"), [("成交量", "gbk"), ("Объем", "koi8_r"), ("Όγκος", "cp1253")]
)
def test_a_garbled_name_of_the_volume_is_refused(save, name, encoding, turnover):
    header, row = f"Date,Open,High,Low,Close,{name},{turnover}", "{t:%F},{ohlc},{v},{money}"
    path = save(text(FRAME, header, row), "stocks/a.csv", encoding)
    for source in (path, path.parent):
        with pytest.raises(PriceFileError, match=f"column 6, .* garbled .* volume.*{GUESSED}"):
            load_prices(source)
    assert_same(read(path, encoding=encoding), FRAME)
    assert_same(read(path, columns={"volume": 6}), FRAME)


def test_a_column_of_changes_is_not_taken_for_a_garbled_volume(save):
    content = text(FRAME, "Date,Open,High,Low,Close,Veränderung", "{t:%F},{ohlc},-0.{n}")
    assert read(save(content, encoding="cp1252"))["volume"].isna().all()


def test_a_guess_is_never_silent(save):
    content = text(FRAME, "Date,Open,High,Low,Close,Volume,成交额", "{t:%F},{ohlc},{v},{money}")
    path = save(content, "stocks/a.csv", "gbk")
    with pytest.warns(UserWarning, match=GUESSED):
        load_candles(path)
    for source in (path, path.parent):
        assert "guessed" in str(load_prices(source).report)
        assert "guessed" not in str(load_prices(source, encoding="gbk").report)


def test_a_refusal_in_a_folder_names_the_guess(save):
    path = save(text(FRAME, "Date,Ä,Ö,Ü,É,Ø"), "stocks/a.csv", "cp1252")
    with pytest.raises(PriceFileError, match=rf"a\.csv: .*{GUESSED}"):
        load_prices(path.parent)


@pytest.mark.parametrize("encoding", ["utf-8", "cp932"])
def test_full_width_digits_keep_their_value(save, encoding):
    content = text(FRAME).translate(str.maketrans("0123456789", "０１２３４５６７８９"))
    assert_same(read(save(content, encoding=encoding)), FRAME)


def test_the_encoding_option_decides(save):
    header = "Ημερομηνία,Άνοιγμα,Υψηλό,Χαμηλό,Κλείσιμο,Όγκος"
    path = save(text(FRAME, header), encoding="cp1253")
    assert_same(read(path, encoding="cp1253"), FRAME)
    with pytest.raises(PriceFileError, match=r"not text in utf-8.*encoding="):
        read(path, encoding="utf-8")


ALPHABETS = [
    [chr(code) for code in range(ord(first), ord(last) + 1) if chr(code).isalpha()]
    for first, last in ("一龥", "Ѐџ", "Àı", "Łň", "αω", "가힣", "ぁゖ")
]


def random_ticker(seed):
    rng = random.Random(seed)
    letters = "".join(rng.choices(rng.choice(ALPHABETS), k=rng.randint(1, 4)))
    return rng.choice(["", "AB"]) + letters + rng.choice(["", "", "€", "/€"])


# The first five are also known words or signs, as another code page would garble them.
@pytest.mark.parametrize("ticker", ["Ł", "υ", "쟊", "徴", "ABА", *map(random_ticker, range(60))])
def test_any_utf8_ticker_survives(save, ticker):
    frame = FRAME[: random.Random(ticker).choice([1, 3, 20])]
    stacked = text(
        frame, "Date,Symbol,Open,High,Low,Close,Volume", f"{{t:%F}},{ticker},{{ohlc}},{{v}}"
    )
    side_by_side = pd.concat({ticker: frame, "XY": frame}, axis=1).to_csv()
    for content in (stacked, side_by_side):
        assert list(load_prices(save(content), ticker=ticker).candles) == [ticker]
    path = save(text(frame, f"Date,Open,High,Low,{ticker},Volume"))
    assert f"close from '{ticker}'" in str(load_prices(path, columns={"close": ticker}).report)


def test_a_title_that_names_an_encoding_does_not_decide(save):
    content = "charset=cp1251\n" + text(FRAME, "Date,Pair,O,H,L,C,V", "{t:%F},Nestlé,{ohlc},{v}")
    assert list(load_prices(save(content)).candles) == ["Nestlé"]
