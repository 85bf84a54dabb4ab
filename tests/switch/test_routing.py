import pytest

from ualink.protocol import UsageError
from ualink.protocol.switch import Route, RouteTable, SwitchPort

EGRESS = SwitchPort(5, 2)


def test_a_new_table_denies_everything():
    table = RouteTable()
    assert {table.egress(dst, port) for dst in range(1024) for port in range(4)} == {None}


@pytest.mark.parametrize("deny", range(16))
def test_each_port_obeys_its_own_deny_bit(deny):
    table = RouteTable()
    table[1023] = Route(EGRESS, deny)
    expected = [None if bit == "1" else EGRESS for bit in reversed(f"{deny:04b}")]
    assert [table.egress(1023, port) for port in range(4)] == expected


def test_an_id_past_the_end_does_not_wrap():
    table = RouteTable(16)
    table[3] = Route(EGRESS)
    assert [dst for dst in range(1024) if table.egress(dst, 0)] == [3]


def test_an_entry_can_be_rewritten_and_reset():
    table = RouteTable()
    table[7] = Route(SwitchPort(0))
    table[7] = Route(EGRESS, 0b0010)
    assert table.entry(7) == Route(EGRESS, 0b0010)
    table.reset()
    assert table.entry(7) is None
    assert table.egress(7, 0) is None


@pytest.mark.parametrize("entries", [0, 1025])
def test_impossible_sizes_are_refused(entries):
    with pytest.raises(UsageError, match="1 to 1024 entries"):
        RouteTable(entries)


@pytest.mark.parametrize(
    ("dst", "deny", "message"),
    [(16, 0, "IDs 0 to 15"), (-1, 0, "IDs 0 to 15"), (0, 16, "four deny"), (0, -1, "four deny")],
)
def test_impossible_entries_are_refused(dst, deny, message):
    with pytest.raises(UsageError, match=message):
        RouteTable(16)[dst] = Route(EGRESS, deny)
