"""What a Switch's core forgets at a reset (4.1), and when its interfaces connect (4.3)."""

from dataclasses import replace
from random import Random

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.switch.bench import SwitchBench
from ualink.conformance.upli.bench import LEAST_CREDIT, PLAIN
from ualink.conformance.upli.credit_words import credits_returned_by
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import Side
from ualink.protocol.upli.signals import HANDSHAKE, SENT_BY, VLD

_SWITCH = [Role.SWITCH_CORE]
_A, _B = SwitchPort(0), SwitchPort(1)
_MOST_STATIONS = 4
_LATE = 100


@case(roles=_SWITCH, rules=["CONN.any-order-accepted"])
async def traffic_waits_for_a_late_egress(bench: SwitchBench) -> None:
    """Requests enter while their way out has credits, but is connected in only one direction."""
    await bench.reset()
    late = _LATE + bench.clocking.cycle
    await bench.complete(bench.mixed(_A, _B, 2))
    with bench.probing("CONN.any-order-accepted", "an egress that connects after the ingress"):
        for partner in (replace(PLAIN, ack_delay=late), replace(PLAIN, request_delay=late)):
            await bench.reset(partner, only=Side.COMPLETER, connect=False)
            await bench.complete(bench.mixed(_A, _B, 2))


def _sent_now(bench: SwitchBench) -> list[str]:
    """What the design drives in this cycle, of all that has a meaning."""
    sent = []
    for agent in bench.agents:
        side, name = agent.side.peer, agent.config.interface.name
        pins = agent.config.bus[side].pins
        if pins & HANDSHAKE != HANDSHAKE:
            sent.append(f"{name}: handshake {pins & HANDSHAKE:02b}")
        for channel in SENT_BY[side]:
            if (word := pins >> channel.lsb) & VLD:
                names = [
                    each for each in ("port", "vc", "dst", "tag") if each in channel.layout.fields
                ]
                values = ", ".join(f"{n} {channel.layout.fields[n].of(word)}" for n in names)
                sent.append(f"{name}: {channel.name} with {values}")
        sent += [f"{name}: {each}" for each in credits_returned_by(side, pins)]
    return sent


async def _converge(bench: SwitchBench, random: Random) -> None:
    """Queue traffic from the first stations to one of them, so that its arbiters have a choice."""
    sources = [at for at in bench.switch_ports if at.station < _MOST_STATIONS]
    flows = bench.random_flows(3 * len(sources), random)
    targets = bench.ports_of(_B.station)
    await bench.send(
        (at, random.choice(targets), request)
        for at, (_, _, request) in zip(sources * 3, flows, strict=True)
    )


def _expect_alike(bench: SwitchBench, first: list[list[str]], again: list[list[str]]) -> None:
    pairs = list(zip(first, again, strict=False))
    cycle = next((n for n, (before, now) in enumerate(pairs) if before != now), 0)
    before, now = map(set, pairs[cycle])
    was, new = ("; ".join(sorted(each)) or "nothing" for each in (before - now, now - before))
    expected = f"in cycle {cycle} after a reset, as before: {was}"
    bench.expect("CONN.reset-forgets-state", before == now, expected, new)


@case(roles=_SWITCH, rules=["CONN.reset-forgets-state"])
async def same_schedule_after_every_reset(bench: SwitchBench) -> None:
    """Repeat one run, after other traffic that a reset has cut short at different moments."""
    await bench.require(bench.design.repeats_after_reset, "it does not claim repeats_after_reset")
    ports, seed = bench.most_ports, bench.random.getrandbits(32)
    scarce = replace(LEAST_CREDIT, vc_credits=1)
    runs: list[list[list[str]]] = []
    is_watched = False
    bench.clocking.watchers.append(
        lambda: runs[-1].append(_sent_now(bench)) if is_watched else None
    )
    for cycles in range(40, 43):
        await bench.reset(scarce, ports=ports)
        await _converge(bench, bench.random)
        await bench.cycles(cycles)
        await bench.reset(scarce, ports=ports, connect=False, seed=seed)
        runs.append([])
        is_watched = True
        await bench.connect()
        await _converge(bench, Random(seed))
        await bench.drain()
        is_watched = False
        _expect_alike(bench, runs[0], runs[-1])
