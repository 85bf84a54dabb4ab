"""Where each station's signals lie in a Switch's buses."""

import pytest

from ualink.binding import Description, Role
from ualink.binding.elaboration import elaborate
from ualink.binding.references import BadReferenceError, Placement, Resolver


@pytest.fixture(scope="module")
def resolver(tmp_path_factory):
    source = tmp_path_factory.mktemp("rtl") / "mine.sv"
    source.write_text("module mine(input [31:0] bus, input [9:0] odd, input p1_v, p2_v); endmodule")
    return Resolver(elaborate(Description(1, Role.SWITCH_CORE, "mine", (), (), sources=(source,))))


@pytest.mark.parametrize(
    ("text", "strides", "expected"),
    [
        ("bus", {}, [(0, 8), (8, 8), (16, 8), (24, 8)]),
        ("bus[5:4]", {}, [(4, 2), (12, 2), (20, 2), (28, 2)]),
        ("bus[5:4]", {"BUS": 6}, [(4, 2), (10, 2), (16, 2), (22, 2)]),
        ("bus", {"bus": -8}, [(24, 8), (16, 8), (8, 8), (0, 8)]),
        ("bus[31:30]", {"bus": -8}, [(30, 2), (22, 2), (14, 2), (6, 2)]),
        ("odd[{station}]", {}, [(0, 1), (1, 1), (2, 1), (3, 1)]),
    ],
)
def test_strides(resolver, text, strides, expected):
    pieces = [resolver.resolve(text, 1, Placement(n, 4, strides))[0] for n in range(4)]
    assert [(piece.lsb, piece.bits) for piece in pieces] == expected


def test_stations_that_count_from_one(resolver):
    found = [resolver.resolve("p{station+1}_v", 1, Placement(n, 2))[0] for n in range(2)]
    assert [piece.terminal.path for piece in found] == ["p1_v", "p2_v"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("odd", "4 stations cannot share"), ("bus[9:7]", "outside the 32 bits of bus for station 3")],
)
def test_refusals(resolver, text, message):
    with pytest.raises(BadReferenceError, match=message):
        resolver.resolve(text, 1, Placement(3, 4))
