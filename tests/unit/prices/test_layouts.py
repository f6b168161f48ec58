"""Text files in the shapes that vendors and programs write, with generated numbers."""

import numpy as np
import pytest

from course.market.prices import load_prices

from .sample import assert_same, candles, read, text

DAILY = candles()
HOURLY = candles(40, "1h", "2021-03-13 09:00")  # New York's clocks change on the 14th
DAY = "{t:%Y-%m-%d}"
STAMP = "{t:%Y-%m-%d %H:%M:%S}"

DAILY_SHAPES = {
    "yahoo": ("Date,Open,High,Low,Close,Adj Close,Volume", DAY + ",{ohlc},{adj},{v}"),
    "yahoo, no header": ("", DAY + ",{ohlc},{adj},{v}"),
    "yahoo, no header, reversed": ("", "{v},{adj},{c},{l},{h},{o}," + DAY),
    "yahoo page, pasted": (
        "Date\tOpen\tHigh\tLow\tClose*\tAdj Close**\tVolume",
        "{t:%b %d, %Y}\t{o:,}\t{h:,}\t{l:,}\t{c:,}\t{adj:,}\t{v:,}",
    ),
    "yfinance": (
        "Price,Close,High,Low,Open,Volume\nTicker,AB,AB,AB,AB,AB\nDate,,,,,",
        DAY + ",{c},{h},{l},{o},{v}",
    ),
    "yfinance, by ticker": (
        "Ticker,600519,600519,600519,600519,600519\nPrice,Open,High,Low,Close,Volume\nDate,,,,,",
        DAY + ",{ohlc},{v}",
    ),
    "yfinance, index reset": (
        "Date,Close,High,Low,Open,Volume\n,AB,AB,AB,AB,AB",
        DAY + ",{c},{h},{l},{o},{v}",
    ),
    "yfinance, header lost": ("", DAY + ",{c},{h},{l},{o},{v}"),
    "yfinance, header lost, adjusted": ("", DAY + ",{adj},{c},{h},{l},{o},{v}"),
    "yfinance, header lost, no dividends": ("", DAY + ",{c},{c},{h},{l},{o},{v}"),
    "investing": (
        '"Date","Price","Open","High","Low","Vol.","Change %"',
        '"{t:%m/%d/%Y}","{c:,}","{o:,}","{h:,}","{l:,}","{k}K","-0.50%"',
    ),
    "investing, german": (
        '"Datum","Zuletzt","Eröffn.","Hoch","Tief","Vol.","+/- %"',
        '"{t:%d.%m.%Y}","{ec}","{eo}","{eh}","{el}","{ev}","0,50%"',
    ),
    "investing, french": (
        '"Date","Dernier","Ouv."," Plus Haut","Plus Bas","Vol.","Variation %"',
        '"{t:%d/%m/%Y}","{ec}","{eo}","{eh}","{el}","{ev}","0,50%"',
    ),
    "french sheet": (
        "Date;Ouverture;Plus haut;Plus bas;Clôture;Volume",
        "{t:%d/%m/%Y};{eo}\u00a0€;{eh}\u00a0€;{el}\u00a0€;{ec}\u00a0€;{ev}",
    ),
    "investing, spanish": (
        "Fecha;Último;Apertura;Máximo;Mínimo;Vol.;% var.",
        "{t:%d.%m.%Y};{ec};{eo};{eh};{el};{ev};0,50%",
    ),
    "investing, russian": (
        "Дата;Цена;Откр.;Макс.;Мин.;Объём;Изм. %",
        "{t:%d.%m.%Y};{ec};{eo};{eh};{el};{ev};0,50%",
    ),
    "investing, turkish": (
        "Tarih;Şimdi;Açılış;Yüksek;Düşük;Hac.;Fark %",
        "{t:%d.%m.%Y};{ec};{eo};{eh};{el};{ev};0,50%",
    ),
    "nasdaq.com": (
        "Date, Close/Last, Volume, Open, High, Low",
        "{t:%m/%d/%Y}, ${c}, {v}, ${o}, ${h}, ${l}",
    ),
    "wsj": ("Date, Open, High, Low, Close, Volume", "{t:%m/%d/%y}, {o}, {h}, {l}, {c}, {v}"),
    "google finance": ("Date,Open,High,Low,Close,Volume", "{t:%d-%b-%y},{ohlc},{v}"),
    "stooq": (
        "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>,<OPENINT>",
        "AB.US,D,{t:%Y%m%d},000000,{ohlc},{v},0",
    ),
    "metastock": (
        "<TICKER>,<DTYYMMDD>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>",
        "AB,{t:%y%m%d},{ohlc},{v}",
    ),
    "eoddata": ("", "AB,{t:%Y%m%d},{ohlc},{v}"),
    "abc bourse": ("", "FR0000000001;{t:%d/%m/%y};{eo};{eh};{el};{ec};{v}"),
    "boursorama": (
        "date\touv\thaut\tbas\tclot\tvol\tdevise\t",
        "{t:%d/%m/%Y} 00:00\t{o}\t{h}\t{l}\t{c}\t{v}\tEUR\t",
    ),
    "tiingo": (
        "date,close,high,low,open,volume,adjClose,adjHigh,adjLow,adjOpen,adjVolume,divCash",
        DAY + ",{c},{h},{l},{o},{v},{adj},{adj},{adj},{adj},{n},0",
    ),
    "alpha vantage": (
        "date,1. open,2. high,3. low,4. close,5. adjusted close,6. volume,7. dividend amount",
        DAY + ",{ohlc},{adj},{v},0",
    ),
    "quantmod": (
        '"","AB.Open","AB.High","AB.Low","AB.Close","AB.Volume","AB.Adjusted"',
        '"' + DAY + '",{ohlc},{v},{adj}',
    ),
    "r, row names": ('"Open" "High" "Low" "Close" "Volume"', DAY + " {o} {h} {l} {c} {v}"),
    "r, row numbers": ("Date,Open,High,Low,Close,Volume", "{i}," + DAY + ",{ohlc},{v}"),
    "plotly": (
        "Date,LOW.Open,LOW.High,LOW.Low,LOW.Close,LOW.Volume,dn,mavg,up",
        DAY + ",{ohlc},{v},{adj},{adj},{adj}",
    ),
    "nse": (
        '"Date ","series ","OPEN \n","HIGH \n","LOW ","PREV. CLOSE ","ltp ","close ","vwap ",'
        '"52W H ","52W L ","VOLUME ","VALUE ","No of trades "',
        "{t:%d-%b-%Y},EQ,{o},{h},{l},{adj},{vwap},{c},{vwap},9000,1,{v},{money},{n}",
    ),
    "bse": (
        "Date,Open Price,High Price,Low Price,Close Price,WAP,No.of Shares,No. of Trades,"
        "Total Turnover (Rs.),Deliverable Quantity,Spread High-Low,Spread Close-Open",
        "{t:%d-%B-%Y},{ohlc},{vwap},{v},{n},{money},{n},5,-1",
    ),
    "bloomberg": (
        "Security,AB US Equity\nStart Date,3/1/2021\nPeriod,D\n\n"
        "Dates,PX_LAST,PX_OPEN,PX_HIGH,PX_LOW,PX_VOLUME",
        "{t:%m/%d/%Y},{c},{o},{h},{l},{v}",
    ),
    "euronext": (
        '"Historical Data"\n"From 2021-03-01 to 2021-04-09"\nFR0000000001\n'
        'Date;Open;High;Low;Last;Close;"Number of Shares";"Number of Trades";Turnover;vwap',
        "{t:%d/%m/%Y};{o};{h};{l};{vwap};{c};{v};{n};{money};{vwap}",
    ),
    "barchart": (
        'Symbol,Time,Open,High,Low,Last,Change,%Chg,Volume,"Open Int"',
        "ABZ21,{t:%m/%d/%Y},{ohlc},-1,+0.10%,{v},{n}",
    ),
    "futures with settlement": (
        "Trade Date,Open,High,Low,Settle,Change,Total Volume,Prev. Day Open Interest",
        DAY + ",{ohlc},1,{v},{n}",
    ),
    "coinmarketcap": (
        "timeOpen;timeClose;timeHigh;timeLow;name;open;high;low;close;volume;marketCap;timestamp",
        ";".join(
            f'"{DAY}T{at}Z"' for at in ("00:00:00.000", "23:59:59.999", "05:00:00", "07:00:00")
        )
        + ';"1";{o};{h};{l};{c};{v};{money};"'
        + DAY
        + 'T23:59:59.999Z"',
    ),
    "coincodex": ("Start,End,Open,High,Low,Close,Volume", DAY + ",2022-01-01,{ohlc},{v}"),
    "coindesk": (
        "Currency,Date,Closing Price (USD),24h Open (USD),24h High (USD),24h Low (USD),Volume",
        "BTC," + DAY + ",{c},{o},{h},{l},{v}",
    ),
    "currency on the close only": (
        "Date,Open,High,Low,Close (USD),Volume (shares)",
        DAY + ",{ohlc},{v}",
    ),
    "tushare": (
        ",ts_code,trade_date,open,high,low,close,pre_close,change,pct_chg,vol,amount",
        "{i},000001.SZ,{t:%Y%m%d},{ohlc},{adj},0.1,0.1,{v},{n}",
    ),
    "akshare": ("日期,开盘,收盘,最高,最低,成交量,成交额", DAY + ",{o},{c},{h},{l},{v},{money}"),
    "japanese": ("日付,始値,高値,安値,終値,出来高", "{t:%Y年%m月%d日},{ohlc},{v}"),
    "korean": ("날짜,종가,시가,고가,저가,거래량", "{t:%Y- %m- %d},{c},{o},{h},{l},{v}"),
    "euro signs": (
        "Datum;Eröffnung;Hoch;Tief;Schluss;Volumen",
        "{t:%d.%m.%Y};{eo} €;{eh} €;{el} €;{ec} €;{ev}",
    ),
    "year, month and day apart": (
        "Year,Month,Day,Open,High,Low,Close,Volume",
        "{t.year},{t.month},{t.day},{ohlc},{v}",
    ),
    "weekday beside the date": ("Day,Date,O,H,L,C,V", "{t:%A}," + DAY + ",{ohlc},{v}"),
    "currency codes": (
        "Date,Open,High,Low,Close,Units",
        DAY + ",USD {o},USD {h},USD {l},USD {c},{v}",
    ),
    "names on two lines": (
        "Trade,Open,High,Low,Close,Share\nDate,Price,Price,Price,Price,Volume",
        DAY + ",{ohlc},{v}",
    ),
    "a summary above": (
        "Date,Open,High,Low,Close\n2021-04-09,1,2,1,2\n\nDate,Close,High,Low,Open,Volume",
        DAY + ",{c},{h},{l},{o},{v}",
    ),
    "markdown": (
        "| Date | Open | High | Low | Close | Volume |\n|---|---:|---:|---:|---:|---:|",
        "| " + DAY + " | {o} | {h} | {l} | {c} | {v} |",
    ),
    "aligned with spaces": (
        "Date        Open   High   Low   Close  Adj Close  Volume",
        DAY + "  {o:9} {h:9} {l:9} {c:9} {adj:9} {v:9}",
    ),
    "each line in quotes": ('"Date,Open,High,Low,Close,Volume"', '"' + DAY + ',{ohlc},{v}"'),
    "serial days": ("Date,Open,High,Low,Close,Volume", "{serial:.0f},{ohlc},{v}"),
    "serial days, no header": ("", "{serial:.0f},{ohlc},{v}"),
}
HOURLY_SHAPES = {
    "binance": ("", "{ms},{ohlc},{v},{end},{money},{n},{n},{n},0"),
    "binance, microseconds": ("", "{ms}000,{ohlc},{v},{end}999,{money},{n},{n},{n},0"),
    "binance, header": (
        "open_time,open,high,low,close,volume,close_time,quote_volume,count,taker_buy_volume",
        "{ms},{ohlc},{v},{end},{money},{n},{n}",
    ),
    "binance, close time first": (
        "Close time,Quote asset volume,Volume,Close,Low,High,Open,Open time",
        "{end},{money},{v},{c},{l},{h},{o},{ms}",
    ),
    "binance, trailing comma": ("", "{ms},{ohlc},{v},{end},{money},{n},{n},{n},0,"),
    "kraken": ("", "{s},{ohlc},{v},{n}"),
    "kraken, api": ("", "{s},{ohlc},{vwap},{v},{n}"),
    "coinbase": ("", "{s},{l},{h},{o},{c},{v}"),
    "bitfinex": ("", "{ms},{o},{c},{h},{l},{v}"),
    "gate": ("", "{s},{money},{c},{h},{l},{o},{v},true"),
    "gate, archive": ("", "{s},{v},{c},{h},{l},{o}"),
    "ccxt through pandas": (",0,1,2,3,4,5", "{i},{ms},{ohlc},{v}"),
    "huobi": ("id,open,close,low,high,amount,vol,count", "{s},{o},{c},{l},{h},{v},{money},{n}"),
    "cryptodatadownload": (
        "https://example.org\nunix,date,symbol,open,high,low,close,Volume USDT,Volume BTC",
        "{ms}," + STAMP + ",BTC/USDT,{ohlc},{money},{v}",
    ),
    "unix time that a spreadsheet rounded": (
        "Unix Timestamp,Date,Open,High,Low,Close,Volume",
        "{ms:.2E}," + STAMP + ",{ohlc},{v}",
    ),
    "hours like 09-AM": ("date,open,high,low,close,volume", "{t:%Y-%m-%d %I-%p},{ohlc},{v}"),
    "cryptocompare": (
        "time,high,low,open,volumefrom,volumeto,close",
        "{s},{h},{l},{o},{v},{money},{c}",
    ),
    "kaggle bitstamp": (
        "Timestamp,Open,High,Low,Close,Volume_(BTC),Volume_(Currency),Weighted_Price",
        "{s}.0,{ohlc},{v},{money},{vwap}",
    ),
    "polygon": ("v,vw,o,c,h,l,t,n", "{v},{vwap},{o},{c},{h},{l},{ms},{n}"),
    "polygon, flat file": (
        "ticker,volume,open,close,high,low,window_start,transactions",
        "AB,{v},{o},{c},{h},{l},{ms}000000,{n}",
    ),
    "databento": (
        "ts_event,rtype,publisher_id,instrument_id,open,high,low,close,volume,symbol",
        "{t:%Y-%m-%dT%H:%M:%S}.000000000Z,33,1,5482,{ohlc},{v},ABH1",
    ),
    "metatrader 5": (
        "<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>",
        "{t:%Y.%m.%d}\t{t:%H:%M:%S}\t{o}\t{h}\t{l}\t{c}\t{v}\t0\t2",
    ),
    "metatrader 5, python": (
        "time,open,high,low,close,tick_volume,spread,real_volume",
        STAMP + ",{ohlc},{n},2,{v}",
    ),
    "metatrader 5, chart": ("", "{t:%Y.%m.%d %H:%M},{ohlc},{v},0"),
    "metatrader 4": ("", "{t:%Y.%m.%d},{t:%H:%M},{ohlc},{v}"),
    "histdata": ("", "{t:%Y%m%d %H%M%S};{o};{h};{l};{c};{v}"),
    "finam": (
        "<TICKER>;<PER>;<DATE>;<TIME>;<OPEN>;<HIGH>;<LOW>;<CLOSE>;<VOL>",
        "AB;60;{t:%Y%m%d};{t:%H%M%S};{o};{h};{l};{c};{v}",
    ),
    "finam, no header": ("", "AB,60,{t:%Y%m%d},{t:%H%M%S},{ohlc},{v}"),
    "tradestation": (
        '"Date","Time","Open","High","Low","Close","Volume"',
        "{t:%m/%d/%Y},{t:%H%M},{ohlc},{v}",
    ),
    "sierra chart": (
        "Date, Time, Open, High, Low, Last, Volume, NumberOfTrades, BidVolume, AskVolume",
        "{t.year}/{t.month}/{t.day}, {t:%H:%M:%S}.0, {o}, {h}, {l}, {c}, {v}, {n}, {n}, {n}",
    ),
    "time before date": (
        "Time,Date,Open,High,Low,Close,Volume",
        "{t:%I:%M %p}," + DAY + ",{ohlc},{v}",
    ),
    "date, hour and minute": (
        "Date,Hour,Minute,Open,High,Low,Close,Volume",
        DAY + ",{t.hour},0,{ohlc},{v}",
    ),
    "a day beside the full time": (
        "date,datetime,open,high,low,close,volume",
        DAY + "," + STAMP + ",{ohlc},{v}",
    ),
    "tradingview": (
        "time,open,high,low,close,MA,Upper Band,Volume MA,Volume,RSI",
        "{ny:%Y-%m-%dT%H:%M:%S%z},{ohlc},NaN,{adj},{n},{v},50",
    ),
    "dukascopy, local": (
        "Local time,Open,High,Low,Close,Volume",
        "{ny:%d.%m.%Y %H:%M:%S}.000 GMT{ny:%z},{ohlc},{v}",
    ),
    "interactive brokers": (
        "date,open,high,low,close,volume,average,barCount",
        "{ny:%Y%m%d %H:%M:%S} US/Eastern,{ohlc},{v},{vwap},{n}",
    ),
    "fxcm": (
        "DateTime,BidOpen,BidHigh,BidLow,BidClose,AskOpen,AskHigh,AskLow,AskClose,TickQty",
        "{t:%m/%d/%Y %H:%M:%S}.000,{ohlc},{adj},{adj},{adj},{adj},{v}",
    ),
    "javascript dates": (
        "Date,Open,High,Low,Close,Volume",
        "{ny:%a %b %d %Y %H:%M:%S} GMT{ny:%z} (Eastern Time),{ohlc},{v}",
    ),
    "java dates": ("Date,Open,High,Low,Close,Volume", "{ny:%a %b %d %H:%M:%S %Z %Y},{ohlc},{v}"),
    "zone in the header": ("Time (ET),Open,High,Low,Close,Volume", "{ny:%F %T},{ohlc},{v}"),
    "upbit": (
        "candle_date_time_utc,opening_price,high_price,low_price,trade_price,timestamp,"
        "candle_acc_trade_price,candle_acc_trade_volume",
        STAMP + ",{ohlc},{end},{money},{v}",
    ),
    "hyperliquid": ("T,c,h,i,l,n,o,s,t,v", "{end},{c},{h},1h,{l},{n},{o},AB,{ms},{v}"),
    "unix time in groups": ("", '"{ms:,}",{ohlc},{v}'),
    "sas": ("Date,Open,High,Low,Close,Volume", "{t:%d%b%Y:%H:%M:%S},{ohlc},{v}"),
    "time, then date": ("Date,Open,High,Low,Close,Volume", "{t:%H:%M %d/%m/%Y},{ohlc},{v}"),
    "digits only": ("Date,Open,High,Low,Close,Volume", "{t:%Y%m%d%H%M},{ohlc},{v}"),
    "serial days and hours": ("Date,Open,High,Low,Close,Volume", "{serial:.8f},{ohlc},{v}"),
    "spaces only": ("Date Time Open High Low Close Volume", STAMP + " {o} {h} {l} {c} {v}"),
}
CASES = [(DAILY, *shape) for shape in DAILY_SHAPES.values()]
CASES += [(HOURLY, *shape) for shape in HOURLY_SHAPES.values()]


@pytest.mark.parametrize(("frame", "header", "row"), CASES, ids=[*DAILY_SHAPES, *HOURLY_SHAPES])
def test_a_shape_reads_as_the_candles_it_was_written_from(save, frame, header, row):
    assert_same(read(save(text(frame, header, row))), frame)


@pytest.mark.parametrize("name", ["coinbase", "bitfinex", "metatrader 4"])
def test_open_and_close_are_told_apart_without_a_header_when_the_newest_is_first(save, name):
    assert_same(read(save(text(HOURLY[::-1], *HOURLY_SHAPES[name]))), HOURLY)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("french sheet", "cp1252"),
        ("french sheet", "utf-8-sig"),
        ("french sheet", "utf-16"),
        ("french sheet", "utf-16-be"),
        ("french sheet", "utf-32"),
        ("euro signs", "cp1252"),
        ("investing, russian", "cp1251"),
        ("japanese", "shift_jis"),
        ("korean", "euc-kr"),
        ("eoddata", "utf-16"),
    ],
)
def test_the_encoding_is_found(save, name, encoding):
    content = text(DAILY, *DAILY_SHAPES[name]).replace("\n", "\r\n")
    assert not content.encode(encoding).isascii()
    assert_same(read(save(content, encoding=encoding)), DAILY)


@pytest.mark.parametrize(
    ("name", "encoding"), [("investing, turkish", "cp1254"), ("akshare", "gbk")]
)
def test_a_code_page_that_is_taken_for_another_can_be_named(save, name, encoding):
    path = save(text(DAILY, *DAILY_SHAPES[name]), encoding=encoding)
    assert_same(read(path, encoding=encoding), DAILY)


@pytest.mark.parametrize(
    "footer",
    [
        '"Downloaded from Example.com as of 04-09-2021 05:00pm CDT"',
        "Total (40 days),1,2,3,4,5",
        "Average,1,2,3,4,5\n,,,,,\n\n  \n\x1a",
        "Highest: 2500,Lowest: 1800,Difference: 700,Average: 2000,Change %: 3,a,b,c",
        "2021-04-12,0.77 Dividend",
        "Date,Open,High,Low,Close,Volume",
    ],
)
def test_lines_below_the_table_are_no_candles(save, footer):
    assert_same(read(save(text(DAILY) + footer)), DAILY)


def test_a_file_without_volume_says_what_becomes_of_money_flow(save):
    for header in ("Date,Open,High,Low,Close,Adj Close", ""):
        prices = load_prices(save(text(DAILY, header, DAY + ",{ohlc},{adj}")))
        assert_same(prices.candles["prices.csv"], DAILY.assign(volume=np.nan))
        assert "mfi, is a neutral constant" in str(prices.report)


def test_units_come_before_an_empty_turnover_in_a_german_sheet(save):
    header = "Datum;Erster;Hoch;Tief;Schlusskurs;Stuecke;Volumen"
    found = read(save(text(DAILY, header, DAY + ";{eo};{eh};{el};{ec};;{n}")))
    assert_same(found, DAILY.assign(volume=np.nan))


def test_unix_times_may_change_unit_within_a_file(save):
    content = text(HOURLY[:20], "", "{ms},{ohlc},{v}") + text(HOURLY[20:], "", "{ms}000,{ohlc},{v}")
    assert_same(read(save(content)), HOURLY)


def test_milliseconds_around_1970_are_not_taken_for_seconds(save):
    old = candles(400, "7D", "1966-01-03")
    assert_same(read(save(text(old, "time,open,high,low,close,volume", "{ms},{ohlc},{v}"))), old)


@pytest.mark.parametrize(
    "months", ["März April", "mars avr.", "mar abr", "marca kwietnia", "марта апреля"]
)
def test_months_may_be_named_in_other_languages(save, months):
    march, april = months.split()
    content = text(DAILY, row="{t:%d <%m> %Y},{ohlc},{v}")
    assert_same(read(save(content.replace("<03>", march).replace("<04>", april))), DAILY)


def test_a_steady_volume_is_not_taken_for_a_price_or_a_row_number(save):
    frame = DAILY.assign(volume=np.arange(1_000.0, 1_040))
    assert_same(read(save(text(frame, ""))), frame)


def test_a_first_row_with_nulls_is_counted_without_a_header_too(save):
    content = "2021-02-28,null,null,5,5,5\n" + text(DAILY, "")
    assert load_prices(save(content)).report.counts["prices.csv"] == {"null_rows": 1}
