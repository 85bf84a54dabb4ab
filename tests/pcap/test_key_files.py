"""Key files as people type them, and that nothing ever shows a key."""

import base64
import json
import re
import traceback
import zlib

import pytest

from support.captures import SAMPLES, sample, ualink
from ualink.pcap import CaptureError, read_keys, write_keys
from ualink.protocol import UsageError

CAPTURE, KEYS = sample("protected"), SAMPLES / "protected.keys.toml"
HEX = "c3a1e97b5d24f68091be7d3c5a86f4e2d07b19c4a35e8f62b9d1704ce6a82f53"
KEY = bytes.fromhex(HEX)
HEAD = 'format = 1\nmode = "integrity"\n'
PAIR = "[[pair]]\nsource = 0\ndestination = 1\n"
SOUND = f'{PAIR}master_keys = ["{HEX}"]\n'


@pytest.fixture
def path(tmp_path, monkeypatch):
    """With a name that has no digits to be taken for a key's."""
    monkeypatch.chdir(tmp_path)
    return tmp_path.joinpath("k.toml").relative_to(tmp_path)


def shows(text, key, run=6):
    """Whether it has so many digits of the key in a row, however they are spaced."""
    squeezed = re.sub(r"0x|[\s:,_'\"-]", "", text.lower())
    spellings = key.hex(), key[::-1].hex(), str(int.from_bytes(key)), repr(bytes(key))
    spellings += (base64.b64encode(key).decode().lower(),)
    return any(
        each[at : at + run] in squeezed for each in spellings for at in range(len(each) - run + 1)
    )


@pytest.mark.parametrize(
    "typed",
    [
        f'"0x{HEX}"',
        f'["0X{HEX.upper()}"]',
        f'[" {KEY.hex(" ", 4)} "]',
        f'["{KEY.hex(":")}"]',
        f'["0x{KEY.hex("_", 4)}"]',
        '["' + ", ".join(f"{octet:#04x}" for octet in KEY) + '"]',
        f'["""\n{HEX[:32]}\n{HEX[32:]}\n"""]',
    ],
)
def test_a_key_is_read_however_its_digits_are_grouped(typed, path):
    path.write_text(f"{HEAD.replace('integrity', 'Integrity')}{PAIR}master_keys = {typed}")
    keys = read_keys(path)
    assert keys.of(0, 1, "", 0).masters == (KEY,)
    assert not shows(f"{keys!r} {vars(keys)}", KEY)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f'{HEAD}{PAIR}master_keys = ["{HEX[:-1]}"]', "master_keys (entry 1): a key is 64"),
        (f'{HEAD}{PAIR}master_keys = ["{HEX[:9]}O{HEX[10:]}"]', "something else after 9 of them"),
        (f'{HEAD}{PAIR}master_keys = ["{base64.b64encode(KEY).decode()}"]', "something else"),
        (f"{HEAD}{PAIR}master_keys = [0x{HEX}]", "pair (entry 1).master_keys (entry 1)"),
        (f"{HEAD}{PAIR}master_keys = [{HEX}]", "not valid TOML (at line 6, column 16)"),
        (f"{HEAD}[{HEX}]\n[{HEX}]", "not valid TOML (at line 4"),
        (f"{HEAD}x = {{ {HEX} = 1, {HEX} = 2 }}", "not valid TOML (at line 3"),
        (f"{HEAD}{SOUND}{HEX} = 1", "pair (entry 1).(not shown): unknown key"),
        (f'{HEAD}{SOUND}master_key = "{HEX}"', "did you mean master_keys?"),
        (f'format = 1\nmode = "{HEX}"\n{SOUND}', "mode: Input should be 'integrity' or"),
        (f'format = 1\nmode = ["{HEX}"]\n{SOUND}', "mode: "),
        (f'format = 0x{HEX}\nmode = "integrity"\n{SOUND}', "needs a newer ualink"),
        (f'format = "{HEX}"\nmode = "integrity"\n{SOUND}', "format: "),
        (f'{HEAD}profile = "{HEX}.py"\n{SOUND}', "Give another with --profile"),
        (f"{HEAD}derived_threshold = 0x{HEX}\n{SOUND}", "outside 1 to 4,294,967,295"),
        (f'{HEAD}{SOUND}port = "0x{HEX}"', "pair (entry 1).port: it is outside 0 to 3"),
        (f'{HEAD}{SOUND}start = "{HEX}"', "pair (entry 1).start: "),
        (f"{HEAD}{SOUND}start.requests.master_key = 2", "requests.master_key: it is outside 1"),
        (f"{HEAD}{SOUND}{SOUND}", "entry 1 has the same source, destination, tap and port"),
        (f"{HEAD}pair = []", "pair: there is none"),
        (f"{HEAD}{SOUND}#{HEX * 20_000}", "the limit of 1 MiB"),
        (HEX, "not valid TOML (at end of document): Expected '=' after a key"),
        (f"```toml\n{HEAD}{SOUND}```", "(at line 1, column 1): Invalid statement"),
    ],
    ids=lambda value: "file" if HEX[10:20] in value or "\n" in value else value,
)
def test_a_mistake_is_placed_and_no_part_of_a_key_is_repeated(text, words, path, capsys):
    path.write_text(text)
    status, out, err = ualink(capsys, "check", CAPTURE, "--keys", path, "--json")
    assert (status, json.loads(out)["verdict"]) == (2, "error")
    assert err.startswith("ualink: k.toml: ")
    assert words in err
    with pytest.raises(CaptureError) as raised:
        read_keys(path)
    assert raised.value.__context__ is None
    assert not shows(out + err + "".join(traceback.format_exception(raised.value)), KEY)


def test_a_key_or_its_file_in_the_wrong_argument_is_not_shown(path, capsys):
    path.write_text(HEAD + SOUND)
    for words in (CAPTURE, "--keys", HEX), (path,), (CAPTURE, "--keys", path, "--profile", path):
        status, out, err = ualink(capsys, "decode", *words)
        assert (status, out, shows(err, KEY)) == (2, "", False)


def test_a_master_key_that_serves_twice_breaks_its_rule(path):
    other = SOUND.replace("destination = 1", "destination = 2")
    twice = f'{PAIR}master_keys = ["{HEX}", "0x{HEX.upper()}"]'
    for pairs in SOUND + other, twice, f"{SOUND}port = 0\n{SOUND}port = 1":
        path.write_text(HEAD + pairs)
        with pytest.raises(CaptureError, match=r"has this key too.* SEC\.master-keys-unique"):
            read_keys(path)


def test_keys_that_name_a_tap_or_a_port_apply_only_there(path):
    by_port = SOUND.replace(HEX, "11" * 32) + "port = 2\n"
    path.write_text(f'{HEAD}{by_port}{SOUND}tap = "In"\n{SOUND}tap = "out"\n')
    keys = read_keys(path)
    assert keys.of(0, 1, "in", 2).masters == keys.of(0, 1, "out", 0).masters == (KEY,)
    assert keys.of(0, 1, "other", 2).masters == (b"\x11" * 32,)
    assert keys.of(0, 1, "other", 0) is None


def test_a_written_file_is_its_owners_alone_and_can_be_read(path):
    write_keys(path, {(4, 5): [KEY, KEY[::-1]]})
    assert read_keys(path).of(4, 5, "", 0).masters == (KEY, KEY[::-1])
    assert path.stat().st_mode & 0o077 == 0
    with pytest.raises(UsageError, match="at most 1 MiB"):
        write_keys(path, {(4, 5): [KEY] * 20_000})


def test_no_report_or_page_has_a_key(tmp_path, capsys):
    known, page = read_keys(KEYS), tmp_path / "page.html"
    masters = [key for pair in ((0, 1), (1, 0)) for key in known.of(*pair, "", 0).masters]
    secrets = masters + [known.profile.stream_key(key, 0, 0) for key in masters]
    shown = ""
    for words in (
        ("decode", "--json"),
        ("decode", "--csv"),
        ("check", "--json"),
        ("view", "-o", page),
    ):
        status, out, err = ualink(capsys, words[0], CAPTURE, "--keys", KEYS, *words[1:])
        assert status == 0
        shown += out + err
    packed = re.findall(r'[>"]\s*(e[A-Za-z0-9+/]{15,}=*)\s*[<"]', page.read_text("utf-8"))
    unpacked = b"".join(zlib.decompress(base64.b64decode(each)) for each in packed)
    assert b"WriteFull" in unpacked
    shown += unpacked.hex() + unpacked.decode("latin-1")
    assert not any(key[at : at + 6].hex() in shown for key in secrets for at in (0, 13, 26))


def test_the_file_in_the_docs_has_the_samples_keys(path):
    page = (SAMPLES.parents[1] / "docs/captures.md").read_text("utf-8")
    path.write_text(*re.findall(r"^```toml\n(.*?)^```", page, re.S | re.M))
    assert read_keys(path).of(0, 1, "", 0).masters == read_keys(KEYS).of(0, 1, "", 0).masters[:2]


def test_the_published_schema_is_current(capsys):
    published = SAMPLES.parents[1] / "docs/schemas/keys.schema.json"
    assert ualink(capsys, "schema", "keys")[1] == published.read_text("utf-8")
