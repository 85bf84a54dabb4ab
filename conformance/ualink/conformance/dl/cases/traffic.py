"""Traffic over clean and lossy links, which the checkers and scoreboards judge."""

from itertools import cycle
from random import Random

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.dl.bench import DlBench, random_flits
from ualink.conformance.dl.scenes import DL_ROLES, Bench, HeldAcks
from ualink.conformance.dl.tampering import Mishap
from ualink.conformance.dl.terms import LinkTerms
from ualink.conformance.dl.workout import work_out
from ualink.protocol.dl import DlFlit, Kind, Op
from ualink.protocol.dl.checks.numbering import Origin
from ualink.protocol.dl.messages import FULL_RATE
from ualink.protocol.dl.models import Habits
from ualink.protocol.phy.models import Impairments

WASTEFUL = Habits(empty_slot=0.3, nop_flit=0.2, empty_payload_flit=0.2, spare_message=0.3)
_QUESTIONS = Kind.DEVICE_ID, Kind.PORT_NUMBER
_SOAK_BATCH = 100
_MOST_ROUNDS = 40


@case(roles=[Role.DL, Role.SWITCH, Role.POD], tour=True)
async def plain_link_traffic(bench: Bench) -> None:
    """Random traffic over clean links, in each bifurcation."""
    for ports in bench.design.port_counts:
        await bench.reset(ports=ports)
        await bench.exercise(60)


@case(
    roles=[Role.DL],
    rules=["DL.unpack", "DL.msg-stays-in-dl", "DL.pack-alt-first", "DL.pack-full-half-slot0"],
    tour=True,
)
async def every_shape_of_segment(bench: DlBench) -> None:
    """Both ends pack with and without messages, at every carry-over, and with empty slots."""
    for habits, gap_chance in (WASTEFUL, 0.4), (Habits(empty_slot=0.03, spare_message=0.5), 0.0):
        await bench.reset(link=LinkTerms(habits=habits))
        bench.gap_chance = gap_chance
        await bench.start_traffic(400, bench.random)
        while bench.dl.partner.queue or bench.is_offering:
            # Answers that piled up in a stall would fill every segment, and so never vary.
            is_stalled = bench.is_offering and bench.dl.sent[-1].origin is Origin.NOP
            count = 0 if is_stalled else bench.random.randint(0, 2)
            for kind in bench.random.sample(_QUESTIONS, count):
                bench.dl.partner.basics.ask(kind)
            await bench.dl.flits(1)
        await bench.drain()


@case(roles=[Role.DL], rules=["DL.pace-default-full", "DL.pack-alt-priority"])
async def saturated_data_link(bench: DlBench) -> None:
    """TL flits come flat out from each side, and then messages must find room among them."""
    await bench.reset()
    dl, random = bench.dl, bench.random
    for _ in range(6):
        await bench.exercise(1)
    await dl.converse()
    with bench.probing("DL.pace-default-full", "TL flits at the full rate"):
        await bench.send_from_partner(random_flits(random, 1200))
        await bench.drain()
    bench.send(random_flits(random, 10 * (dl.checker.config.flits_in(us=1) + 100)))
    await dl.flits(20)
    since = len(dl.sent)
    await dl.flits(48)
    count = sum(len(found.tl_flits) for found in dl.sent[since:])
    bench.measure("TL flits a DL flit", round(count / len(dl.sent[since:]), 3))
    with bench.probing("DL.pack-alt-priority", "a TL that never pauses"):
        await dl.converse()


@case(roles=DL_ROLES, rules=["DL.tx-backpressure-lossless"])
async def traffic_through_a_full_buffer(bench: Bench) -> None:
    """Acks stop under load until the replay buffer is full, and then come again."""
    await bench.reset()
    await bench.exercise(20)
    with bench.probing("DL.tx-backpressure-lossless", "a replay buffer that fills under load"):
        held = await HeldAcks.start(bench.dl)
        await bench.start_traffic(40, bench.random)
        await held.fill_the_buffer()
        await bench.start_traffic(20, bench.random)
        await bench.dl.flits(16)
        held.release()
        await bench.drain()


def _interleaves(bench: Bench) -> list[int | None]:
    return [*bench.dl.agent.config.mode.interleaves]


@case(
    roles=DL_ROLES,
    rules=[
        "DL.exactly-once-delivery",
        "DL.replay-req-on-gap",
        "DL.replay-on-request",
        "DL.replay-req-three-copies",
        "DL.replay-req-one-per-group",
        "DL.replay-req-same-seq",
        "DL.replay-req-value",
        "DL.replay-req-prompt",
        "DL.replay-only-on-request",
        "DL.replay-first-explicit",
        "DL.replay-complete-in-order",
        "DL.replay-same-content",
    ],
    tour=True,
)
async def lossy_link(bench: Bench) -> None:
    """One FEC group in ten is lost each way, in each bifurcation and at each interleave."""
    noise = Impairments(delay_ps=12_000, group_loss=0.1)
    for ports in bench.design.port_counts:
        await bench.reset(ports=ports)
        for interleave, habits in zip(_interleaves(bench), cycle((WASTEFUL, Habits()))):
            terms = LinkTerms(interleave=interleave, habits=habits, impairments=noise)
            await bench.reset(link=terms, ports=ports)
            ours = bench.dl.partner.counters
            for round_ in range(_MOST_ROUNDS):
                await bench.start_traffic(40, bench.random)
                await bench.dl.converse(kinds=_QUESTIONS)
                await bench.drain()
                if round_ >= 2 and ours.replays and ours.received[Op.REPLAY]:
                    break


@case(roles=[Role.DL])
async def link_at_half_the_rate(bench: DlBench) -> None:
    """Gaps part the words of each flit: under load, with losses, and until Acks time out."""
    await bench.require(bench.design.dl.half_rate, "the description has no dl.half_rate")
    await bench.reset(link=LinkTerms(slow_links=(0,), partner_changes_rate=True))
    dl = bench.dl
    for bench.gap_chance, loss in (0.0, 0.0), (0.5, 0.0), (0.0, 0.1):
        dl.port.to_design = dl.port.from_design = gremlin = _Gremlin(bench)
        gremlin.chances = {None: loss}
        await bench.start_traffic(40, bench.random)
        await work_out(bench)
    dl.port.to_design = dl.port.from_design = None
    dl.partner.basics.change_rate(FULL_RATE // 4)
    await dl.until(lambda: not dl.partner.basics.is_changing_rate, "both notifications' Acks")
    await bench.exercise(40)
    if bench.has_hook("set_timers"):
        await bench.reset(link=LinkTerms(slow_links=(0,), timers={"ack_timeout": 127}))
        await HeldAcks.start(dl, 1)
        await dl.within(lambda: not dl.is_sending, 2 * dl.checker.config.ack_timeout_flits)


class _Gremlin:
    """Loses single flits, Acks, Replay Requests or the starts of replays, as it is told."""

    def __init__(self, bench: Bench) -> None:
        self._random: Random = bench.random
        self.chances: dict[int | None, float] = {}
        """By op. None is for any other."""

    def __call__(self, flit: DlFlit) -> DlFlit | Mishap:
        if self._random.random() < self.chances.get(flit.header.op, self.chances.get(None, 0)):
            return self._random.choice((Mishap.CORRUPT, Mishap.DROP))
        return flit


_WEATHER: list[tuple[dict[int | None, float], Impairments]] = [
    ({None: 0.1}, Impairments()),
    ({}, Impairments(group_loss=0.1)),
    ({None: 0.03, Op.REPLAY_REQUEST: 0.7, Op.REPLAY: 0.3}, Impairments()),
    ({Op.ACK: 0.1}, Impairments(bit_error_rate=3e-4)),
    ({}, Impairments(burst_rate=0.004, burst_bits=12_000)),
    ({None: 0.01}, Impairments()),
]


@case(roles=[*DL_ROLES, Role.POD], rules=["DL.exactly-once-delivery"])
async def lossy_link_soak(bench: Bench) -> None:
    """Lost flits, Acks and Replay Requests, and bursts, on all links.

    It lasts for `limits.soak_transactions`. The default is too few for a sequence wrap.
    """
    await bench.reset(ports=bench.random.choice(bench.design.port_counts))
    gremlin, left = _Gremlin(bench), bench.design.limits.soak_transactions
    for probe in bench.links:
        probe.port.to_design = gremlin
        if probe.agent.cable.ports[1] is probe.agent.partner:
            probe.port.from_design = gremlin
    batch = min(_SOAK_BATCH, -(-left // len(_WEATHER)))
    for gremlin.chances, impairments in cycle(_WEATHER):
        for probe in bench.links:
            probe.agent.cable.impair(impairments)
        await bench.exercise(min(batch, left))
        if (left := left - batch) <= 0:
            break
    sent = [found for probe in bench.links for found in probe.sent]
    counts = {
        "transactions": bench.design.limits.soak_transactions,
        "flits sent": len(sent),
        "flits lost on the way in": sum(probe.flits_lost for probe in bench.links),
        "replayed flits": sum(found.origin is Origin.REPLAYED for found in sent),
        "sequence wraps": sum((f.origin, f.seq) == (Origin.NEW, 511) for f in sent),
    }
    for name, count in counts.items():
        bench.measure(name, count)
