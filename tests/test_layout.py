"""The layout table that every codec is made from."""

from types import SimpleNamespace

import pytest

from ualink.protocol.errors import UsageError
from ualink.protocol.layout import Layout

LAYOUT = Layout(("low", "Low", 3), ("wide", "Wide", 65), ("top", "Top", 4), source="Table 0")
VALUES = {"low": 0b110, "wide": 1 << 64 | 1, "top": 0b1001}
WORD = 0x98_0000_0000_0000_000E


def test_fields_lie_end_to_end_from_bit_0():
    assert LAYOUT.bits == 72
    assert LAYOUT.mask("low", "top") == 0xF0_0000_0000_0000_0007
    assert {name: field.of(WORD) for name, field in LAYOUT.fields.items()} == VALUES


def test_the_readable_codec():
    assert LAYOUT.pack(**VALUES) == WORD
    assert LAYOUT.unpack(WORD) == VALUES
    assert LAYOUT.pack(top=1) == 1 << 68


def test_the_fast_codec_takes_any_fields_in_any_order():
    assert LAYOUT.writer(["top", "low", "wide"])(SimpleNamespace(**VALUES)) == WORD
    assert LAYOUT.reader(lambda *values: values, ["top", "low"])(WORD) == (0b1001, 0b110)


@pytest.mark.parametrize("value", [8, -1])
def test_both_codecs_refuse_a_value_that_does_not_fit(value):
    with pytest.raises(UsageError, match="Low has 3 bits"):
        LAYOUT.pack(low=value)
    with pytest.raises(UsageError, match="Low has 3 bits"):
        LAYOUT.writer(["low"])(SimpleNamespace(low=value))
