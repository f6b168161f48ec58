"""The words of price files, in the languages that price sites export in, and what they mean.

Commas separate the names. Case, accents and punctuation don't matter. Where a role has several
lines, an earlier line wins over a later one.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from .options import PRICES

_WORDS = re.compile(r"[^\W_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_GLUED = re.compile(
    r"(?i)\b(bid|ask|mid|adj|prev|total|traded?|tick|base|quote)?(open|high|low|close|volume)(bid|ask|mid|price|px)?\b"
)
_NAME = re.compile(r"(?<![\d.,])[^\W\d]")
_LETTERS = str.maketrans({"ı": "i", "ł": "l", "đ": "d", "ø": "o"})


def folded(text: str) -> str:
    """Without case or accents."""
    parts = unicodedata.normalize("NFKD", text.casefold()).translate(_LETTERS)
    return unicodedata.normalize("NFC", "".join(c for c in parts if not unicodedata.combining(c)))


@lru_cache(maxsize=4096)
def key(text: str) -> str:
    """What two spellings of one name share: BTC/USDT and btc_usdt."""
    return "".join(_WORDS.findall(folded(text)))


def _set(names: str) -> frozenset[str]:
    return frozenset(map(key, names.split(",")))


ROLES: dict[str, tuple[str, ...]] = {
    "open": (
        "open, opening, o, opn, first, openprc, erster, eröffnung, eröffn, eröffnungskurs,"
        " eroeffnung, ouverture, ouv, premier, apertura, abertura, otwarcie, öppning, öppen,"
        " öppningskurs, åpning, åbning, avaus, otevření, nyitó, deschidere, açılış, pembukaan,"
        " buka, mở, mở cửa, открытие, открытия, откр, відкриття, άνοιγμα, 开盘, 开盘价, 開盤,"
        " 開盤價, 開市, 开, 始値, 시가, ราคาเปิด, افتتاح",
    ),
    "high": (
        "high, highest, h, hi, max, maximum, hoch, höchst, höchstkurs, tageshoch, haut, plus haut,"
        " máximo, máxima, máx, massimo, hoog, hoogste, najwyższy, maks, maksimum, högst, högsta,"
        " høy, høj, høyeste, ylin, nejvyšší, maxim, yüksek, en yüksek, tertinggi, cao, cao nhất,"
        " максимум, макс, υψηλό, 最高, 最高价, 最高價, 高, 高値, 고가, ราคาสูงสุด, أعلى",
    ),
    "low": (
        "low, lowest, l, lo, min, minimum, tief, tiefst, tiefstkurs, tagestief, bas, plus bas,"
        " mínimo, mínima, laag, laagste, najniższy, lägst, lägsta, lav, laveste, alin, nejnižší,"
        " minim, düşük, en düşük, terendah, thấp, thấp nhất, минимум, мин, мінімум, χαμηλό, 最低,"
        " 最低价, 最低價, 低, 安値, 저가, ราคาต่ำสุด, أدنى",
    ),
    "close": (
        "close, closing, c, cls, close last, close close price adjusted for splits, schluss,"
        " schlusskurs, clôture, clot, fermeture, cierre, fechamento, fecho, chiusura, slot,"
        " slotkoers, zamknięcie, stängning, stängningskurs, slutkurs, sluttkurs, lukkekurs, päätös,"
        " zavření, záró, închidere, kapanış, penutupan, tutup, đóng cửa, закрытие, закрытия, закр,"
        " закриття, κλείσιμο, 收盘, 收盘价, 收盤, 收盤價, 收市, 收, 終値, 종가, ราคาปิด, إغلاق",
        "last, ltp, latest, last trade, last traded, zuletzt, letzter, dernier, último, última,"
        " laatste, ostatnio, senaste, siste, sidste, viimeisin, şimdi, son, terakhir, lần cuối,"
        " последняя",
        "settle, settlement",
    ),
    "volume": (
        "stücke, stuecke, stück, base volume, volume base, base asset volume, volumefrom,"
        " volume from, real volume, shares traded, no of shares, number of shares,"
        " total traded quantity, traded quantity, tottrdqty, ttl trd qnty, ttltradgvol,"
        " candle acc trade volume",
        "volume, vol, v, volumen, volumi, volym, volum, wolumen, objem, hacim, hac, kl, khối lượng,"
        " объем, объём, обсяг, όγκος, 成交量, 交易量, 成交股數, 出来高, 거래량, ปริมาณ, الحجم",
        "quantity, qty, shares, units, size, quantidade, cantidad, titres",
        "tickvol, tick volume, tick vol, tickqty, tick qty",
        "quote volume, volume quote, quote asset volume, volumeto, volume to, turnover, amount,"
        " umsatz, 成交额",
    ),
    "time": (
        "open time, opentime, time open, open date, start, start time, starttime, time start,"
        " period start, time period start, begin, from",
        "date, time, datetime, date time, timestamp, time stamp, t, ts, dt, d, unix, epoch, mts,"
        " dates, period, dtyyyymmdd, dtyymmdd, tradingday, traddt,"
        " tradedate, datum, zeit, uhrzeit, zeitpunkt, data, czas, fecha,"
        " hora, ora, heure, dato, tid, tijd, päivä, tarih, saat, tanggal, ngày, дата, время, 日期,"
        " 时间, 時間, 交易日期, 日付, 日時, 時刻, 年月日, 날짜, 일자, 시간, วันเดือนปี, التاريخ",
        "close time, closetime, time close, close date, end, end time, endtime, time end,"
        " period end, time period end, to",
    ),
    "ticker": (
        "ticker, tickers, symbol, symbols, sym, tic, pair, instrument, instrument id, isin, ric,"
        " secid, permno, ts code, stock code, tckrsymb, тикер, 代码, 股票代码,"
        " 銘柄コード, 종목코드",
    ),
    "year": ("year, yyyy, jahr",),
    "month": ("month, monat",),
    "day": ("day, tag",),
    "hour": ("hour, hours",),
    "minute": ("minute, minutes",),
    "second": ("second, seconds",),
}
FIRST_SUBSTITUTE = 3  # the line of the volume's names from which on they don't count units

# Alone, one of these is the close (Investing.com's "Price"); beside "Open" it adds nothing.
_PRICE = _set(
    "price, prices, px, prc, rate, kurs, cours, prix, precio, preço, prezzo, koers, cena, цена"
)
_FILLER = _PRICE | _set(
    "de, d, du, di, le, la, of, the, in, day, daily, 24h, today, s, index, value, trade, giá, raw,"
    " unadjusted"
)
CURRENCY_NAMES = (
    "usd, usdt, usdc, eur, gbp, gbx, jpy, cny, rmb, hkd, inr, rs, krw, brl, cad, aud, nzd, chf,"
    " sek, nok, dkk, pln, zł, czk, kč, huf, ft, try, tl, rub, руб, mxn, zar, sgd, idr, kr, 元,"
    " 円, 원"
)
CURRENCIES = _set(CURRENCY_NAMES)
ADJUSTED = _set("adj, adjusted, split, ajustado, ajusté, bereinigt")
# With one of these, a name such as "Volume MA" or "Taker buy volume" is not the candle's volume.
NOT_VOLUME = _set(
    "taker, buy, sell, up, down, ma, sma, ema, avg, average, change, chg, pct, percent, ratio,"
    " weighted, delta, deliverable, delivery, obv, balance, osc, oscillator, dividend, prev,"
    " implied"
)
# Names that pair two prices without being about the candle.
NOT_PRICE = _set("prev, previous, interest, 52, change, chg, pct, percent")
# These mean something only as a whole name: "Day High" is no day, "EMA t" no time.
_ALONE = {"year", "month", "day", "hour", "minute", "second", "ticker"}
_ALONE_WORDS = {"t", "d", "to", "from", "data", "period", "amount", "size", "shares", "units"}
POWERS_OF_TEN = {"k": 3, "tsd": 3, "万": 4, "萬": 4, "m": 6, "mn": 6, "mio": 6, "mln": 6}
POWERS_OF_TEN |= {"亿": 8, "億": 8, "b": 9, "bn": 9, "mrd": 9, "md": 9, "mld": 9, "t": 12}
DATE_FILLERS = _set("t, at, st, nd, rd, th, of, de, um, uhr, r, г, 年, 月, 日, 년, 월, 일")
AM, PM = ("上午", "午前", "오전"), ("下午", "午後", "오후")
LANGUAGES = _WORDS.findall("en de fr es pt it nl pl ru uk tr sv da nb fi cs ro hu id ja zh ko")


def _words(text: str) -> list[str]:
    text = re.sub(r"^\W*\d+[a-z]?\. ", "", unicodedata.normalize("NFC", text))  # "1. open"
    text = _CAMEL.sub(" ", text.replace("_", " ").replace("%", " pct "))
    return _WORDS.findall(_GLUED.sub(r"\1 \2 \3", text))


_PHRASES = {
    tuple(map(key, _words(name))): (role, rank)
    for role, lines in ROLES.items()
    for rank, line in enumerate(lines)
    for name in line.split(",")
}
_LONGEST = max(map(len, _PHRASES))


class Meaning(NamedTuple):
    """The name "Adj Close" has the role "close" and the qualifier "Adj". A low rank is surer."""

    role: str | None = None
    rank: int = 0
    qualifier: str = ""

    def says(self, words: frozenset[str]) -> bool:
        return any(key(word) in words for word in self.qualifier.split())


@lru_cache(maxsize=4096)
def meaning(name: str) -> Meaning:
    words = _words(name[:120])
    keys = tuple(map(key, words))
    found = []
    for start in range(len(keys)):
        for end in range(start + 1, min(start + _LONGEST, len(keys)) + 1):
            role, rank = _PHRASES.get(keys[start:end], (None, 0))
            alone = role in _ALONE or (end - start == 1 and keys[start] in _ALONE_WORDS)
            if role and (not alone or end - start == len(keys)):
                # The longest phrase, then the one that looks least like a ticker ("LOW.Close").
                word = words[start]
                preference = (start - end, len(word) == 1, word.isupper(), role != "time", start)
                found.append((preference, role, rank, words[:start] + words[end:]))
    if found:
        _, role, rank, rest = min(found)
    elif _PRICE.intersection(keys):
        role, rank, rest = "close", len(ROLES["close"]), words
    else:
        return Meaning()
    # In capitals beside lower case, a filler is a ticker: Close_DE.
    rest = [w for w in rest if key(w) not in _FILLER or (w.isupper() and not name.isupper())]
    return Meaning(role, rank, " ".join(rest))


def price_roles(names: Iterable[str]) -> set[str | None]:
    """Which of open, high, low and close a row of names holds."""
    return {meaning(name).role for name in names if _NAME.search(name)} & set(PRICES)


@cache
def calendar_words(language: str) -> tuple[dict[str, int], frozenset[str]]:
    """A language's months by name, and its weekdays."""
    from babel import Locale

    locale = Locale(language)
    months, weekdays = {}, set()
    for context in ("format", "stand-alone"):
        for width in ("abbreviated", "wide"):
            for number, name in locale.months[context][width].items():
                months[key(name)] = number
            weekdays |= {
                key(word)
                for name in locale.days[context][width].values()
                for word in name.split("-")
            }
    for name, number in list(months.items()):  # "Sept" and "Sep", "févr" and "fév"
        for short in (name[:3], name[:4]):
            if all(n == number for other, n in months.items() if other.startswith(short)):
                months[short] = number
    months |= {"mrz": 3} if language == "de" else {}
    return months, frozenset(weekdays)
