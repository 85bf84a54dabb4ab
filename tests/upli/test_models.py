"""The Originator model against the Completer model, under the checker and the scoreboard."""

from random import Random

import pytest

from support.traces import ADDRESS_MAP, COMPLETER, ORIGINATOR, PROTECTED, SIGNALS, UNMAPPED
from ualink.protocol.errors import UsageError
from ualink.protocol.findings import Ledger
from ualink.protocol.upli import DEFAULT_ATOMICS, REQ, Request, Side, Status, WrRspBeat
from ualink.protocol.upli.checks import InterfaceChecker, InterfaceConfig, MemoryScoreboard, Place
from ualink.protocol.upli.models import Behaviour, Completer, MemoryDevice, Originator


class Pair:
    def __init__(self, ports=1, originator=None, completer=None, seed=0):
        self.device = MemoryDevice(address_map=ADDRESS_MAP)
        self.originator = Originator(ports, originator, seed)
        self.completer = Completer(ports, completer, seed + 1, self.device)
        self.ledgers = {side: Ledger() for side in Side}
        operands = {op_type: op.operands for op_type, op in DEFAULT_ATOMICS.items()}
        config = InterfaceConfig(Place.SOURCE, ports, atomic_operands=operands)
        self.checker = InterfaceChecker(config, self.ledgers)
        self.memory = MemoryScoreboard(self.ledgers[COMPLETER], ADDRESS_MAP, DEFAULT_ATOMICS)
        self.pins = dict.fromkeys(Side, 0)
        self.checker.observe(True, 0, 0)

    def high(self, signal):
        side, pin = SIGNALS[signal]
        return pin.of(self.pins[side])

    def run(self, cycles=1):
        for _ in range(cycles):
            orig, comp = self.pins.values()
            self.memory.feed(self.checker.observe(False, orig, comp))
            self.pins = {
                ORIGINATOR: self.originator.step(comp),
                COMPLETER: self.completer.step(orig),
            }

    def run_until(self, done):
        for _ in range(20_000):
            if done():
                return
            self.run()
        pytest.fail(f"stuck: {self.checker.waits()}")

    def drain(self):
        self.run_until(lambda: not (self.originator.unsent or self.originator.open))
        self.run(60)
        self.checker.time_is_up()

    def corrupt(self, signal, when):
        self.run_until(lambda: self.high(when))
        side, pin = SIGNALS[signal]
        self.pins[side] ^= 1 << pin.lsb

    @property
    def broken(self):
        return [v.rule for ledger in self.ledgers.values() for v in ledger.violations]


def any_behaviour(random):
    pool, vc = random.choice([(1, 0), (0, 1), (1, 1), (5, 2), (32, 0)])
    return Behaviour(
        request_delay=random.randrange(6),
        ack_delay=random.randrange(6),
        waits_for_originator=random.random() < 0.5,
        settle=random.randrange(4),
        pool_credits=pool,
        vc_credits=vc,
        refund_delay=(0, random.choice([0, 8])),
        refund_batch=random.randint(1, 4),
        pool_chance=random.random(),
        idle_chance=random.choice([0, 0.4]),
        phases=(random.randrange(4), random.randrange(4)),
        junk_fields=random.random() < 0.5,
        junk_credit_fields=random.random() < 0.5,
        max_open=random.choice([1, 4, 2048, 2048]),
        reads_during_bursts=random.random() < 0.5,
        response_delay=(0, random.choice([0, 30])),
        single_beat_chance=random.choice([0, 0.5, 1]),
    )


def any_request(random):
    header = {"vc": random.randrange(4), "src": random.randrange(2), "dst": 3}
    if random.random() < 0.2:
        header["tag"] = 7
    region = random.choice([0, 0, 0, 0x100, 0x200, 0x300, PROTECTED, UNMAPPED])
    start = random.randrange(256)
    addr, size = region + start, random.randint(1, 256 - start)
    op_type, element = random.choice([*DEFAULT_ATOMICS, 31]), random.choice([1, 2, 4, 8])
    operands = [[random.getrandbits(8 * element)]] * (2 if op_type == 16 else 1)
    returns = random.random() < 0.5
    builders = [
        *[lambda: Request.read(addr, size, **header)] * 4,
        lambda: Request.write(addr, random.randbytes(size), random.getrandbits(256), **header),
        lambda: Request.write_full(region, random.randbytes(64 + size // 64 % 4 * 64), **header),
        *[lambda: Request.atomic(op_type, addr & ~7, element, *operands, returns=returns, **header)]
        * 2,
        lambda: Request.message(random.choice([0, 1, 2, 3, 0xF0]), **header),
        lambda: Request.vendor(random.choice([0x2C, 0x3C]), random.randbytes(size), **header),
    ]
    return random.choice(builders)()


def busy_pair(ports, seed):
    random = Random(f"{ports} {seed}")
    pair = Pair(ports, any_behaviour(random), any_behaviour(random), seed)
    return pair, [pair.originator.submit(any_request(random)) for _ in range(120)]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("ports", [1, 2, 4])
def test_random_traffic_is_legal_in_order_and_brings_every_credit_home(ports, seed):
    pair, transactions = busy_pair(ports, seed)
    pair.drain()
    assert pair.broken == []
    assert "UPLI.read-returns-latest" in pair.ledgers[COMPLETER].exercised
    # A region keeps to one port, so doing the Requests in the order given has the same results.
    in_order = MemoryDevice(address_map=ADDRESS_MAP)
    assert [t.response for t in transactions] == [in_order(t.request) for t in transactions]
    for port in range(ports):
        times = [t.sent_at for t in transactions if t.request.port == port]
        assert times == sorted(times)


@pytest.mark.parametrize("seed", range(12))
def test_the_scoreboard_accepts_a_completer_that_executes_in_any_order(seed):
    pair, _ = busy_pair(2, seed)
    random, waiting, done = Random(seed), [], []
    pair.completer.device = waiting.append

    def work():
        if waiting and random.random() < 0.2:
            done.append(pair.device(waiting.pop(random.randrange(len(waiting)))))
        if done and random.random() < 0.2:
            pair.completer.respond(done.pop(random.randrange(len(done))))
        return not (pair.originator.unsent or pair.originator.open)

    pair.run_until(work)
    pair.drain()
    assert pair.broken == []


@pytest.mark.parametrize(("chance", "num_beats"), [(0, 3), (1, 0)])
def test_both_read_response_modes(chance, num_beats):
    pair, data = Pair(completer=Behaviour(single_beat_chance=chance)), bytes(range(256))
    pair.device.memory.write(0, data)
    reads, offsets = [pair.originator.submit(Request.read(0, 256)) for _ in range(4)], []
    for _ in range(16):
        pair.run_until(lambda: pair.high("RdRspVld"))
        assert pair.high("RdRspNumBeats") == num_beats
        offsets.append(pair.high("RdRspOffset"))
        pair.run()
    assert (offsets == [0, 1, 2, 3] * 4) == (not chance)
    assert [read.response.bytes_at(0, 256) for read in reads] == [data] * 4


@pytest.mark.parametrize(
    ("signal", "when", "rule"),
    [
        ("ReqAddr", "ReqVld", "UPLI.parity-req-addr"),
        ("ReqVld", "ReqVld", "UPLI.parity-valid"),
        ("OrigDataOffset", "OrigDataVld", "UPLI.parity-origdata-fields"),
        ("WrRspCreditPool", "WrRspCreditVld", "UPLI.parity-credit-fields"),
    ],
)
def test_a_control_error_puts_the_completer_in_drop_mode(signal, when, rule):
    pair = Pair()
    writes = [pair.originator.submit(Request.write(0, b"\x01" * 128)) for _ in range(3)]
    pair.corrupt(signal, when)
    pair.run(80)
    assert (pair.completer.dropping, pair.originator.dropping) == (True, False)
    assert [write.response for write in writes] == [None] * 3
    assert pair.device.memory.read(0, 128) == bytes(128)
    pair.checker.time_is_up()
    assert pair.broken == [rule]


def test_a_completer_that_abandons_its_work_forgets_a_burst_that_was_cut():
    pair = Pair()
    pair.originator.submit(Request.write(0, b"\x01" * 256))
    pair.run_until(lambda: pair.high("OrigDataVld"))
    pair.run()
    pair.originator.dropping = True
    pair.run(10)
    pair.completer.abandon()
    read = Request.read(0, 4, tag=9, port=0)
    answers = []
    pair.completer.device = answers.append
    pair.completer.step(pair.pins[ORIGINATOR] | REQ.encode(read) << REQ.lsb)
    assert [request.tag for request in answers] == [9]


def test_a_control_error_puts_the_originator_in_drop_mode():
    pair = Pair()
    read = pair.originator.submit(Request.read(0, 4))
    pair.corrupt("RdRspStatus", "RdRspVld")
    pair.run()
    later = pair.originator.submit(Request.read(0, 4))
    pair.run(40)
    assert (pair.originator.dropping, read.response, later.sent_at) == (True, None, None)
    assert pair.broken == ["UPLI.parity-rdrsp-fields"]


@pytest.mark.parametrize(
    ("signal", "when", "rule"),
    [
        ("OrigData", "OrigDataVld", "UPLI.parity-origdata-data"),
        ("OrigDataByteEn", "OrigDataVld", "UPLI.parity-origdata-enables"),
        ("RdRspDataParity", "RdRspVld", "UPLI.parity-rdrsp-data"),
    ],
)
def test_a_data_error_poisons_its_own_beat_alone(signal, when, rule):
    pair = Pair()
    pair.originator.submit(Request.write(0, b"\x01" * 128))
    read = pair.originator.submit(Request.read(0, 128))
    pair.corrupt(signal, when)
    pair.drain()
    assert [beat.poisoned for beat in read.response.data] == [True, False]
    assert read.response.bytes_at(0, 128)[64:] == b"\x01" * 64
    assert pair.broken == [rule]


@pytest.mark.parametrize("cause", ["watchdog", "ISOLATE"])
def test_isolation_ends_open_queued_and_later_requests_with_cmpto(cause):
    pair = Pair(2, Behaviour(max_open=1), Behaviour(response_delay=(60, 60)))
    opened, queued = (pair.originator.submit(Request.read(0, 128)) for _ in range(2))
    pair.run_until(lambda: opened.sent_at)
    if cause == "watchdog":
        pair.originator.watchdog_cycles = 20
    else:
        pair.completer.send([WrRspBeat(Status.ISOLATE, 0, 0, 0, 0, port=1)], delay=18)
    pair.run(18)
    assert not pair.originator.isolated
    pair.run(4)
    later = pair.originator.submit(Request.write(0x100, b"x"))
    pair.drain()
    assert list(pair.originator.finished) == [opened, queued, later]
    outcomes = [(t.response.status, len(t.response.data)) for t in (opened, queued, later)]
    assert outcomes == [(Status.CMPTO, 2), (Status.CMPTO, 2), (Status.CMPTO, 0)]
    assert (queued.sent_at, later.sent_at) == (None, None)
    pair.checker.lapsed = False
    assert pair.checker.waits() == []  # The real Response came, and its credits went back.
    assert pair.broken == []


def test_a_watchdog_is_quiet_while_responses_come_in_time():
    pair = Pair(originator=Behaviour(max_open=2), completer=Behaviour(response_delay=(10, 10)))
    pair.originator.watchdog_cycles = 20
    reads = [pair.originator.submit(Request.read(0, 4)) for _ in range(20)]
    pair.drain()
    assert {read.response.status for read in reads} == {Status.OKAY}


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: Originator(3), "1, 2 or 4 ports"),
        (lambda: Originator(2).submit(Request.read(0, 4, port=2)), "no port 2"),
        (lambda: Originator().submit(Request.read(0, 4, vc=4)), "a VC has 2 bits"),
        (lambda: Completer().send([WrRspBeat(0, 0, 0, 0, 0, port=1)]), "no port 1"),
    ],
)
def test_misuse_is_refused(misuse, message):
    with pytest.raises(UsageError, match=message):
        misuse()
