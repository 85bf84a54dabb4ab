"""The same flits, as tables, hex dumps and raw files, give the same transfers."""

import gzip
import json
import shlex
from functools import cache

import pytest

from support.captures import decoded, dl_flits, items_of, sample, traffic, ualink
from ualink.pcap import ReadOptions, read_capture
from ualink.pcap.analysis.items import TlFlitSeen, TransferSeen
from ualink.pcap.files.tables import picoseconds
from ualink.pcap.reports.rows import row_of
from ualink.protocol.dl import WireOrder
from ualink.protocol.phy.models.signal import blocks_of

KEYS = "type", "tag", "addr", "beats", "status"


def gist(rows):
    return [[row.get(key) for key in KEYS] for row in rows]


@cache
def link():
    """One direction: its DL flits, its TL flits, and its transfers."""
    records = traffic(count=20)
    items = [item for item in items_of(records, TlFlitSeen, TransferSeen) if not item.way]
    rows = [row_of(item) for item in items if type(item) is TransferSeen]
    return dl_flits(records), [item.flit for item in items if type(item) is TlFlitSeen], gist(rows)


def words(flits, bits):
    return [flit[at : at + bits // 8] for flit in flits for at in range(0, len(flit), bits // 8)]


def tl_table(row, header="time,dir,m0,m1,flit", end="\n"):
    rows = [
        row(n, bytes(flit).hex(), int(flit.m0), int(flit.m1)) for n, flit in enumerate(link()[1])
    ]
    return end.join([header, *rows, ""])


def plain(n, flit, m0, m1):
    return f"{n}.5,a,{m0},{m1},{flit}"


TL_TEXTS = {
    "plain": lambda: tl_table(plain),
    "windows": lambda: "\ufeff" + tl_table(plain, end="\r\n"),
    "utf-16": lambda: tl_table(plain).replace(",", "\t").encode("utf-16"),
    "title and gaps": lambda: "Run 7, bench 2\n\n" + tl_table(plain, end="\n,,,,\n"),
    "semicolons": lambda: tl_table(
        lambda n, flit, m0, m1: f'"0x{flit.upper()}";{n},5;{m1};{m0};A;x',
        "Flit;Time (ns);M1;M0;Dir;note",
    ),
    "units and remarks": lambda: tl_table(
        lambda n, *rest: plain(n, *rest).replace(".5", "500", 1) + "\n# next, a flit",
        "time,dir,m0,m1,flit\n(ps),-,-,-,hex",
    ),
    **{
        f"a column named {name}": lambda name=name: tl_table(plain, f"time,dir,m0,m1,{name}")
        for name in ("flit_data", "Flit Data", "data", "hex", "payload")
    },
    "a title that names a column": lambda: "Time,12:00\n" + tl_table(plain, "time,dir,m0,m1,data"),
    "a column of flit numbers": lambda: tl_table(
        lambda n, *rest: f"{plain(n, *rest)},{n}", "time,dir,m0,m1,hex,flit"
    ),
    "the header again": lambda: tl_table(
        lambda *row: plain(*row) + "\ntime,dir,m0,m1,data", "time,dir,m0,m1,data"
    ),
    "uvm": lambda: (
        "UVM_INFO @ 0: reporter [RNTST] Running test base...\n"
        + "".join(
            f"UVM_INFO tb/mon.sv(42) @ {n}.5: top.tx_mon [MON] flit=0x{bytes(f)[::-1].hex()} "
            f"m0={f.m0:d} m1={f.m1:d}\n"
            for n, f in enumerate(link()[1])
        )
    ),
    "gzip": lambda: gzip.compress(tl_table(plain).encode()),
    "writememh": lambda: (
        "// 0x00000000\n"
        + "\n".join(f"{f.m0 + 2 * f.m1:x}{bytes(f)[::-1].hex()}" for f in link()[1])
    ),
    "display": lambda: "".join(
        f"# starting\n# [{n}] tx flit=0x{bytes(f)[::-1].hex()} m0={f.m0:d} m1={f.m1:d}\n"
        for n, f in enumerate(link()[1])
    ),
}


def written(folder, content):
    (path := folder / "capture").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return path


@pytest.mark.parametrize("form", TL_TEXTS)
def test_tl_flits_in_any_text(form, tmp_path, capsys):
    rows = decoded(capsys, written(tmp_path, TL_TEXTS[form]()), "--start", "running")
    assert gist(rows) == link()[2]
    if form not in ("writememh", "display"):
        assert [row["time_ps"] for row in rows] == [1000 * row["flit"] + 500 for row in rows]


@pytest.mark.parametrize("bits", [128, 256])
@pytest.mark.parametrize("byte_zero", ["first", "last"])
def test_tl_flits_over_narrow_words(bits, byte_zero, tmp_path, capsys):
    lines = [
        f"{word[:: 1 if byte_zero == 'first' else -1].hex()},{flit.m0:d},{flit.m1:d}"
        for flit in link()[1]
        for word in words([bytes(flit)], bits)
    ]
    path = written(tmp_path, "\n".join(["flit,m0,m1", *lines]))
    flags = "--layer", "tl", "--start", "running", "--byte-zero", byte_zero
    assert gist(decoded(capsys, path, *flags)) == link()[2]


@pytest.mark.parametrize("container", ["table", "dump", "raw"])
@pytest.mark.parametrize(
    ("bits", "step", "skipped", "order"),
    [
        (128, 1, 7, WireOrder()),
        (256, -1, 3, WireOrder("ethernet")),
        (512, -1, 0, WireOrder("x0-in-bit-7", "big")),
        (512, 1, 9, WireOrder(header="big")),
        (5120, -1, 0, WireOrder()),
    ],
)
def test_dl_words_are_framed_by_their_crcs(container, bits, step, skipped, order, tmp_path, capsys):
    flits = [order.encode(WireOrder().decode(flit)) for flit in link()[0]]
    stream = [word[::step] for word in words(flits, bits)[skipped:]]
    text = "flit\n" * (container == "table") + "".join(f"{word.hex()}\n" for word in stream)
    path = written(tmp_path, b"".join(stream) if container == "raw" else text)
    status, out, err = ualink(capsys, "decode", path, "--json")
    rows = [row for row in map(json.loads, out.splitlines()) if "tag" in row]
    assert (status, gist(rows)) == (0, link()[2])
    flags = shlex.split(err.partition("To pin this:")[2].splitlines()[0])
    assert flags[-4:] == ["--crc-order", order.crc, "--header-order", order.header]
    assert ualink(capsys, "decode", path, "--json", *flags)[1] == out


@pytest.mark.parametrize(
    ("stamp", "time_ps"),
    [
        *[(each, 217_600) for each in ("@ 217600:", "@217600 :", "@ 217.6 ns:", "[  217600]")],
        *[(each, 217_600) for each in ("time=217600", "t: 217600", "217.6ns")],
        *[(each, None) for each in ("", "@00000010", "217600:", "[217600 fs]", "@ 217600 fs:")],
    ],
)
def test_a_logs_time_is_read_or_is_said_to_be_made_up(stamp, time_ps, tmp_path):
    path = written(tmp_path, "".join(f"{stamp} {flit[::-1].hex()}\n" for flit in link()[0]))
    told = []
    first, second, *_ = read_capture(path, ReadOptions(time_unit="ps", tell=told.append))
    assert (first.time_ps, second.time_ps) == ((time_ps, time_ps) if time_ps else (0, 6400))
    assert sum("are made up" in each for each in told) == (time_ps is None)


def test_a_remark_in_a_dump_is_no_header(tmp_path):
    first, *rest = [flit[::-1].hex() for flit in link()[0]]
    path = written(tmp_path, "\n".join([first, "# data", *rest]))
    assert len([*read_capture(path)]) == len(link()[0])


def test_a_long_idle_does_not_decide_the_order(tmp_path, capsys):
    flits = [*link()[0][:7] * 300, *link()[0]]
    path = written(tmp_path, b"".join(word[::-1] for word in words(flits, 256)))
    assert "--word-bits 256 --byte-zero last --offset 0" in ualink(capsys, "check", path)[2]


def test_a_raw_file_may_begin_at_any_byte(tmp_path, capsys):
    path = written(tmp_path, b"".join(link()[0])[333:])
    assert gist(decoded(capsys, path)) == link()[2]


def test_blocks_of_66_bits(tmp_path, capsys):
    lines = [f"{block:017x}" for flit in link()[0] for block in blocks_of(flit)]
    assert gist(decoded(capsys, written(tmp_path, "\n".join(lines)))) == link()[2]


def test_a_wrong_crc_order_is_named(tmp_path, capsys):
    path = written(tmp_path, b"".join(link()[0]))
    status, out, _ = ualink(capsys, "check", path, "--layer", "dl", "--crc-order", "ethernet")
    assert status == 1
    assert "FAIL DL.crc-valid" in out
    assert "would fit" in out


@pytest.mark.parametrize("form", ["plain", "writememh"])
def test_a_text_that_is_cut_off_gives_its_whole_lines(form, tmp_path, capsys):
    path = written(tmp_path, TL_TEXTS[form]().rstrip()[:-40])
    status, out, err = ualink(capsys, "decode", path, "--show", "flits", "--idles", "--json")
    assert (status, err.count("Warning")) == (0, 1)
    assert out.count('"tl_flit"') == len(link()[1]) - 1


@pytest.mark.parametrize(
    "text", ["1234.5", "1,234.5", "1.234,5", "1\xa0234,5", "1.2345 µs", "1,234,500ps"]
)
def test_a_time_in_any_spelling(text):
    assert picoseconds(text, "ns") == 1_234_500


FLIT = "00" * 64


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("Dear colleague,\nthe link is down.\n", "it is no capture"),
        (b"\x7fELF" + bytes(range(256)) * 40, "no DL flit with a good CRC"),
        (b"\x1f\x8bnot gzip at all", "gzip data is damaged"),
        ("flit\n", "no UALink traffic"),
        (f"flit\n{FLIT}\n{FLIT[2:]}\n{FLIT}\n", "line 3: its flit has 63 bytes"),
        (f"flit\n{FLIT}\n{FLIT[1:]}g\n", "line 3: flit is"),
        (f"flit,dir\n{FLIT},c\n", "line 2: dir is 'c', and must be a or b"),
        (f"flit;time\n{FLIT};1,234\n", "may group thousands"),
        (f"time,flit\n#VALUE!,{FLIT}\n", "line 2: time is '#value!'"),
        (f"flit,m0,M0\n{FLIT},0,0\n", "line 1: the columns m0 and m0 could each be m0"),
        (f"flit,hex\n{FLIT},{FLIT}\n", "the columns flit and hex could each be flit"),
        (f"time,tx_data,rx_data\n1,{FLIT},{FLIT}\n", "tx_data and rx_data could each be flit"),
        ("flit\n1.23E+127\n", "line 2: flit is"),
        (f"{FLIT}\n{FLIT[1:]}x\n", "line 2: its word has X or Z"),
        ("flit\n" + "0" * (1 << 21), "longer than the limit"),
    ],
    ids=range(16),
)
@pytest.mark.parametrize("command", ["decode", "check"])
def test_bad_input_gets_one_message(command, content, message, tmp_path, capsys):
    status, out, err = ualink(capsys, command, path := written(tmp_path, content))
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith(f"ualink: {path}: ")
    assert message in err


@pytest.mark.parametrize(("label", "ways"), [("Side", ("TX", "RX")), ("from", "ab")])
def test_directions_are_found_under_any_name(label, ways, tmp_path):
    given = [(r.way, r.data) for r in read_capture(sample("healthy")) if len(r.data) == 640]
    rows = [f"{label},flit", *[f"{ways[way]},{data.hex()}" for way, data in given]]
    (path := tmp_path / "flits.csv").write_text("\n".join(rows))
    assert [(record.way, record.data) for record in read_capture(path)] == given
