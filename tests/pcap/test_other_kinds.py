"""A file that cannot really be read is refused with the cause. A lossy link is still read."""

import bz2
import gzip
import json
import lzma
import shutil
from random import Random

import pytest

from support.captures import decoded, dl_flits, sample, ualink
from ualink.pcap import read_capture

PCAPNG = gzip.decompress(sample("healthy").read_bytes())
FLITS = dl_flits(read_capture(sample("healthy")))
RAW = b"".join(FLITS)


def refusal(capsys, path):
    endings = [ualink(capsys, *words, path) for words in (["check"], ["decode", "--summary"])]
    assert [ending[:2] for ending in endings] == [(2, "")] * 2
    return endings[0][2].splitlines()[-1]


def dumped(width, line):
    rows = (line(at, RAW[at : at + width]) for at in range(0, len(RAW), width))
    return "\n".join(rows).encode()


@pytest.mark.parametrize("form", ["tar", "gztar", "zip"])
def test_an_archive_is_named(form, tmp_path, capsys):
    (folder := tmp_path / "run").mkdir()
    (folder / "healthy.pcapng").write_bytes(PCAPNG)
    archive = shutil.make_archive(tmp_path / "sent", form, folder)
    assert refusal(capsys, archive).endswith(f"a {form[-3:]} archive. Unpack it first")


OTHERS = {
    "xz": (lzma.compress(PCAPNG), "compressed with xz"),
    "bzip2": (bz2.compress(PCAPNG), "compressed with bzip2"),
    "png": (b"\x89PNG\r\n\x1a\n" + bytes(99), "a picture"),
    "xxd": (dumped(16, lambda at, row: f"{at:08x}: {row.hex(' ', 2)}  ...."), "`xxd -r`"),
    "od": (dumped(16, lambda at, row: f"{at:06x} {row.hex(' ')}"), "`xxd -r`"),
    "xxd -p": (dumped(30, lambda at, row: row.hex()), "`xxd -r -p`"),
    "spaced bytes": (dumped(640, lambda at, row: row.hex(" ")), "`xxd -r -p`"),
    "pcapng without its start": (PCAPNG[8:], "not end to end"),
    "a stamp before each flit": (b"".join(bytes(16) + flit for flit in FLITS), "not end to end"),
    "a lost byte": (RAW[:60_000] + RAW[60_001:], "not end to end"),
}


@pytest.mark.parametrize("kind", OTHERS)
def test_what_is_no_capture_as_it_stands_is_named(kind, tmp_path, capsys):
    content, cause = OTHERS[kind]
    (path := tmp_path / "capture").write_bytes(content)
    assert cause in refusal(capsys, path)


@pytest.mark.parametrize("view", ["flits", "fields", "transfers"])
def test_our_own_listing_is_named(view, tmp_path, capsys):
    listing = ualink(capsys, "decode", sample("healthy"), "--show", view, "--idles", "--csv")[1]
    (path := tmp_path / "own.csv").write_text(listing)
    assert "a listing from `ualink decode --csv`" in refusal(capsys, path)


def test_a_few_flits_among_noise_are_no_pass(tmp_path, capsys):
    rows = [Random(n).randbytes(640) if n % 12 else FLITS[n] for n in range(120)]
    (path := tmp_path / "raw").write_bytes(b"".join(rows))
    status, out, _ = ualink(capsys, "check", path, "--json")
    assert status == 2
    assert "110 of its 120 DL flits are damaged" in json.loads(out)["errors"][0]


@pytest.mark.parametrize("loss", [0.3, 0.8])
def test_a_very_lossy_link_is_read(loss, tmp_path, capsys):
    random = Random(1)
    is_lost = [random.random() < loss for _ in FLITS]
    flits = [bytes([f[0] ^ lost]) + f[1:] for f, lost in zip(FLITS, is_lost, strict=True)]
    (path := tmp_path / "raw").write_bytes(b"".join(flits))
    rows = decoded(capsys, path, "--show", "flits", "--idles", types=["dl_flit"])
    assert [row["fate"] == "damaged" for row in rows] == is_lost
    assert ualink(capsys, "check", path)[0] == 0
