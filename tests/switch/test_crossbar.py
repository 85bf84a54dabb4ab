import tracemalloc
from collections import Counter, defaultdict, deque
from dataclasses import replace
from itertools import product
from random import Random

import pytest

from ualink.protocol import UsageError
from ualink.protocol.switch import Crossbar, Route, SwitchPort
from ualink.protocol.switch.crossbar import Traffic
from ualink.protocol.upli import Payload, Request, Response

MIXED = (4, 2, 1, 4)
PORTS = [SwitchPort(station, port) for station, n in enumerate(MIXED) for port in range(n)]
each_kind = pytest.mark.parametrize("kind", Traffic)


def programmed(**settings):
    """ID n is at PORTS[n]."""
    crossbar = Crossbar(MIXED, **settings)
    for table, (dst, egress) in product(crossbar.tables, enumerate(PORTS)):
        table[dst] = Route(egress)
    return crossbar


def item(kind, **fields):
    if kind is Traffic.REQUEST:
        return Request.write(0x1234, b"payload", **fields)
    return Response(data=[Payload(7, poisoned=True)] * (kind is Traffic.READ_RESPONSE), **fields)


def send(crossbar, kind, src, dst, tag=0):
    station, port = PORTS[src]
    return crossbar.offer(station, item(kind, src=src, dst=dst, tag=tag, port=port))


def drain(crossbar):
    return [
        (egress, taken)
        for kind in Traffic
        for egress in crossbar.waiting(kind)
        for taken in iter(lambda: crossbar.take(egress, kind), None)  # noqa: B023
    ]


@each_kind
def test_every_port_reaches_every_port_and_only_port_id_changes(kind):
    crossbar = programmed()
    for ingress, (dst, egress) in product(PORTS, enumerate(PORTS)):
        sent = item(kind, src=1023, dst=dst, tag=0x7FF, vc=3, port=ingress.port, auth_tag=9)
        assert crossbar.offer(ingress.station, sent)
        assert crossbar.waiting(kind) == [egress]
        assert drain(crossbar) == [(egress, replace(sent, port=egress.port))]
        assert sent.port == ingress.port


def test_a_vendor_command_crosses_and_its_sender_may_reuse_the_object():
    crossbar = programmed()
    sent = Request.vendor(0x3D, b"abc", addr=3, length=9, attr=1, metadata=2, asi=3, port=0)
    expected = replace(sent, data=list(sent.data))
    crossbar.offer(0, sent)
    sent.data.clear()
    assert drain(crossbar) == [(PORTS[0], expected)]


@each_kind
def test_everything_is_denied_when_new_and_after_reset(kind):
    used = programmed()
    send(used, kind, 0, 1)
    send(used, kind, 0, 99)
    used.reset()
    for crossbar in (Crossbar(MIXED), used):
        assert all(send(crossbar, kind, *pair) for pair in product(range(11), repeat=2))
        assert drain(crossbar) == []
        assert crossbar.denied == len(crossbar.denials) == 121


def test_tables_are_per_station_and_deny_bits_per_port():
    crossbar = Crossbar(MIXED)
    crossbar.tables[0][1023] = Route(SwitchPort(3, 3), deny=0b0101)
    for src in range(len(PORTS)):
        send(crossbar, Traffic.REQUEST, src, 1023)
    assert [(at, request.src) for at, request in drain(crossbar)] == [((3, 3), 1), ((3, 3), 3)]
    assert [denial.ingress for denial in crossbar.denials] == [PORTS[0], PORTS[2], *PORTS[4:]]


@pytest.mark.parametrize("missing", [(1, 2), (2, 1), (4, 0), (-1, 0), (0, -1)])
def test_an_entry_that_names_a_missing_port_denies(missing):
    crossbar = Crossbar(MIXED)
    crossbar.tables[0][5] = Route(SwitchPort(*missing))
    assert send(crossbar, Traffic.REQUEST, 0, 5)
    assert (drain(crossbar), crossbar.denied) == ([], 1)


def test_an_id_past_a_short_table_is_denied():
    crossbar = programmed(table_entries=16)
    send(crossbar, Traffic.REQUEST, 0, 17)
    assert (drain(crossbar), crossbar.denied) == ([], 1)


def test_the_log_keeps_the_latest_denials_and_counts_all():
    crossbar = Crossbar(MIXED, log_depth=3)
    for tag in range(10):
        send(crossbar, Traffic.WRITE_RESPONSE, 0, 1, tag)
    assert [denial.item.tag for denial in crossbar.denials] == [7, 8, 9]
    assert crossbar.denied == 10


@each_kind
def test_a_full_path_pushes_back_and_holds_up_nothing_else(kind):
    crossbar = programmed(queue_depth=2)
    assert [send(crossbar, kind, 0, 5, tag) for tag in range(3)] == [True, True, False]
    for other, src, dst in product(Traffic, range(11), range(11)):
        assert send(crossbar, other, src, dst) == ((other, src, dst) != (kind, 0, 5))
    for other in set(Traffic) - {kind}:
        assert Traffic.of(crossbar.take(PORTS[5], other)) is other
    assert crossbar.take(PORTS[5], kind).tag == 0
    assert send(crossbar, kind, 0, 5)


@each_kind
def test_saturated_senders_get_equal_shares(kind):
    crossbar, served = programmed(), Counter()
    for _ in range(20 * len(PORTS)):
        for src in range(len(PORTS)):
            while send(crossbar, kind, src, 6):
                pass
        served[crossbar.take(PORTS[6], kind).src] += 1
    assert served == dict.fromkeys(range(len(PORTS)), 20)


def test_peek_names_the_next_item_whatever_arrives_later():
    crossbar, kind = programmed(), Traffic.REQUEST
    assert crossbar.peek(PORTS[2], kind) is None
    send(crossbar, kind, 9, 2)
    ahead = crossbar.peek(PORTS[2], kind)
    send(crossbar, kind, 0, 2)
    assert ahead.src == 9
    assert crossbar.take(PORTS[2], kind) is ahead


@pytest.mark.parametrize("seed", range(3))
def test_random_traffic_arrives_once_and_in_order(seed):
    random, crossbar, inside = Random(seed), programmed(queue_depth=2), defaultdict(deque)

    def arrived(egress, taken):
        assert egress == PORTS[taken.dst]
        assert inside[Traffic.of(taken), taken.src, taken.dst].popleft() == taken.tag

    for tag in range(2048):
        kind, src, dst = random.choice(list(Traffic)), random.randrange(11), random.randrange(3)
        has_room = len(inside[kind, src, dst]) < 2
        assert send(crossbar, kind, src, dst, tag) == has_room
        if has_room:
            inside[kind, src, dst].append(tag)
        if random.random() < 0.6 and (taken := crossbar.take(PORTS[dst], kind)):
            arrived(PORTS[dst], taken)
    for left in drain(crossbar):
        arrived(*left)
    assert not any(inside.values())


def test_one_station_can_be_bifurcated_anew_once_it_is_empty():
    crossbar = programmed()
    send(crossbar, Traffic.REQUEST, 4, 3)
    for station in (0, 1):
        with pytest.raises(UsageError, match="traffic queued"):
            crossbar.bifurcate(station, 1)
    crossbar.bifurcate(3, 1)
    for dst in (7, 8):
        send(crossbar, Traffic.REQUEST, 0, dst)
    assert [egress for egress, _ in drain(crossbar)] == [PORTS[3], PORTS[7]]
    assert [denial.item.dst for denial in crossbar.denials] == [8]


def test_memory_follows_the_traffic_and_not_the_paths():
    tracemalloc.start()
    try:
        crossbar = Crossbar([4] * 256)
        for dst in range(1024):
            crossbar.tables[0][dst] = Route(SwitchPort(*divmod(dst, 4)))
        for port, dst in product(range(4), range(1024)):
            crossbar.offer(0, Response(dst=dst, port=port))
            assert crossbar.take(SwitchPort(*divmod(dst, 4)), Traffic.WRITE_RESPONSE)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1024 * 1024  # Less than a byte for each path.


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Crossbar([]), "at least one station"),
        (lambda: Crossbar([3]), "1, 2 or 4 ports"),
        (lambda: Crossbar(MIXED, table_entries=15), "at least 16 entries"),
        (lambda: Crossbar(MIXED, table_entries=1025), "1 to 1024 entries"),
        (lambda: Crossbar(MIXED, queue_depth=0), "at least one item"),
        (lambda: Crossbar(MIXED, log_depth=0), "at least one item"),
        (lambda: programmed().offer(2, Response(port=1)), "no station 2 port 1"),
        (lambda: programmed().offer(0, Request.read(0, 4)), "no station 0 port -1"),
        (lambda: programmed().take(SwitchPort(4), Traffic.REQUEST), "no station 4"),
        (lambda: programmed().peek(SwitchPort(4), Traffic.REQUEST), "no station 4"),
        (lambda: programmed().bifurcate(-1, 2), "no station -1"),
        (lambda: programmed().bifurcate(0, 3), "1, 2 or 4 ports"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(UsageError, match=message):
        call()
