"""Drop Mode at a station of a Switch, and in the TLs beside its core (3.1.3, 10.8)."""

from collections.abc import Sequence
from functools import partial

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.switch.bench import SwitchBench
from ualink.conformance.upli.bench import LEAST_CREDIT
from ualink.conformance.upli.drop_mode import gets_a_beat
from ualink.conformance.upli.faults import flip_in_beat
from ualink.conformance.upli.interception import OutgoingBeat
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import ORIG_DATA, RD_RSP, REQ, Payload, Request, Response, Side
from ualink.protocol.upli.models.completer import response_beats
from ualink.protocol.upli.signals import AnyChannel

_SWITCH = [Role.SWITCH_CORE]
_MOST_STATIONS = 4
_MOST_CUTS = 64


async def _warm_up(bench: SwitchBench, at: SwitchPort, to: SwitchPort) -> int:
    """Returns how many quiet cycles mean that nothing more will come."""
    started = bench.clocking.cycle
    await bench.complete([(at, to, bench.write())])
    return 32 + 4 * (bench.clocking.cycle - started)


async def _require_valid_parity(bench: SwitchBench) -> None:
    has_both = all(bench.has(bench.sender(c, 0), f"{c.name}VldParity") for c in (REQ, RD_RSP))
    await bench.require(has_both, "the design has no VldParity")
    bench.misbehave()


async def _control_error(
    bench: SwitchBench, channel: AnyChannel, station: int, patience: int
) -> None:
    """In an idle cycle, so that it costs no beat and no credit."""
    agent, fault = bench.sender(channel, station), flip_in_beat(channel, "vld_parity", idle=True)
    bench.expect_drop_mode(agent)
    agent.transmitter.tamper = fault
    await bench.until(lambda: fault.struck)
    await bench.cycles(patience)


async def _drop_with_work_waiting(bench: SwitchBench, channel: AnyChannel) -> None:
    rule, is_ingress = "RAS.drop-mode-default-scope", channel.sender is Side.ORIGINATOR
    await bench.reset(LEAST_CREDIT, ports=bench.most_ports, only=channel.sender)
    station = bench.random.randrange(bench.design.stations)
    agent = bench.sender(channel, station)
    pairs = list(zip(bench.ports_of(station), bench.ports_of(station + 1), strict=True))
    paths = pairs if is_ingress else [(peer, at) for at, peer in pairs]
    patience = await _warm_up(bench, *paths[0])

    async def send_on_every_port(count: int) -> list[int]:
        sent = await bench.send(flow for path in paths for flow in bench.mixed(*path, count))
        return [transaction.request.addr for transaction in sent]

    # At an egress, what enters is Responses, so these are kept until the error has come.
    parked: list[Request] = []
    if not is_ingress:
        bench.answer = parked.append
        unanswered = await bench.send(flow for path in paths for flow in bench.mixed(*path, 2))
        await bench.until(lambda: len(parked) == len(unanswered))
    bench.withhold_credits([agent])
    await send_on_every_port(6)
    await bench.quiet(patience)
    what = f"after a wrong {channel.name}VldParity at station {station}"
    with bench.probing(rule, "a Control Error while bursts wait"):
        await _control_error(bench, channel, station, patience)
    late = await send_on_every_port(2)
    for request in parked:
        bench.respond(station, bench.device(request))
    bench.withhold_credits([agent], 0)
    has_sent = await bench.within(lambda: gets_a_beat(agent), patience)
    bench.expect(rule, not has_sent, f"no beat out of that interface {what}", "one left")
    if is_ingress:
        # Those that still wait for a credit would enter when Drop Mode is over.
        bench.ingress[station].model.abandon(queued=True)
    else:
        bench.egress[station].model.abandon()
    if bench.has_hook("recover"):
        await bench.call_hook("recover")
        await bench.quiet(patience)
    if is_ingress:
        passed: Sequence[object] = [each for each in bench.arrivals if each.addr in late]
    else:
        passed = [each for each in unanswered if each.response]
    expected = f"all that enters there dropped {what}, for good"
    bench.expect(rule, not passed, expected, f"{len(passed)} came through", passed[:4])


@case(roles=_SWITCH, rules=["RAS.drop-mode-default-scope"])
async def drop_mode_at_a_busy_station(bench: SwitchBench) -> None:
    """Bursts wait for credit on every port when a Control Error comes, and more come after it."""
    is_whole = bench.design.drop_mode_scope == "interface"
    await bench.require(is_whole, "the design declares a narrower scope")
    await _require_valid_parity(bench)
    await _drop_with_work_waiting(bench, REQ)
    await _drop_with_work_waiting(bench, RD_RSP)


@case(roles=_SWITCH, rules=["SW.config-drop-mode-visible", "SW.config-drop-mode-clearable"])
async def management_sees_and_ends_drop_mode(bench: SwitchBench) -> None:
    """One station after another takes a Control Error while it is idle."""
    visible, clearable = "SW.config-drop-mode-visible", "SW.config-drop-mode-clearable"
    await _require_valid_parity(bench)
    for hook, rule in (("status", visible), ("recover", clearable)):
        if not bench.has_hook(hook):
            bench.not_applicable(f"the design's hooks have no {hook}", rule)

    async def expect_flag(station: int, is_due: bool, when: str) -> None:
        if bench.has_hook("status"):
            flags = await bench.flags(station)
            expected = f"the flag drop_mode {'set' if is_due else 'low'} {when}"
            actual = f"status {sorted(flags)} at station {station}"
            bench.expect(visible, ("drop_mode" in flags) == is_due, expected, actual)

    for station in range(min(bench.design.stations, _MOST_STATIONS)):
        await bench.reset()
        at, peer = SwitchPort(station), bench.ports_of(station + 1)[0]
        patience = await _warm_up(bench, at, peer)
        await expect_flag(station, False, "while traffic flows")
        await _control_error(bench, (REQ, RD_RSP)[station % 2], station, patience)
        await expect_flag(station, True, "after a Control Error")
        if not bench.has_hook("recover"):
            continue
        await bench.call_hook("recover")
        await bench.quiet(patience)
        sent = await bench.send([*bench.mixed(at, peer, 2), *bench.mixed(peer, at, 2)])
        flows = await bench.within(lambda sent=sent: all(t.response for t in sent))  # type: ignore[misc]
        expected = f"traffic through station {station} again, after the hook recover"
        bench.expect(clearable, flows, expected, "some is lost", sent)
        if flows:
            await expect_flag(station, False, "once Drop Mode has ended")


def _never_last(bench: SwitchBench, station: int, beat: OutgoingBeat) -> None:
    """The model ends a write where its data ends, and a cut one must seem to go on."""
    if beat.channel is ORIG_DATA and bench.scoreboard.is_dropping(
        SwitchPort(station, beat["OrigDataPortID"])
    ):
        beat["OrigDataLast"] = 0


async def _cut_bursts(bench: SwitchBench, ports: Sequence[SwitchPort], peer: SwitchPort) -> None:
    """At each of these ports of one station, a write and a Read Response that stop short."""
    random, station = bench.random, ports[0].station
    ingress, completer = bench.ingress[station], bench.egress[station].model
    for at in ports:
        beats = random.randint(2, bench.max_beats)
        write, sent = bench.write(beats, random.choice(bench.vcs)), random.randrange(1, beats)
        del write.data[sent:]
        await bench.send([(at, peer, write)])
        data = [Payload(random.getrandbits(512)) for _ in range(beats)]
        response = Response(0, bench.ids[at], bench.ids[peer], 0x7FF, write.vc, at.port, data=data)
        completer.send(response_beats(response)[:sent])
    await bench.until(lambda: not ingress.model.unsent and not completer.unsent)
    await bench.cycles(2 * bench.ports[station])


@case(roles=_SWITCH, rules=["RAS.link-down-contained"])
async def links_go_down_in_mid_burst(bench: SwitchBench) -> None:
    """A port's bursts stop short, as its TL enters Drop Mode. No other traffic may suffer."""
    await bench.require(bench.design.discards_cut_bursts, "its TLs never cut a burst")
    for count in bench.design.port_counts:
        await bench.reset(ports=count)
        await bench.require(bench.max_beats > 1, "the design grants too few credits for a burst")
        await bench.exercise(4)
        bench.misbehave()
        station = bench.random.randrange(bench.design.stations)
        ports, peer = bench.ports_of(station), bench.ports_of(station + 1)[0]
        ingress = bench.ingress[station]
        ingress.config.callbacks.append(never_last := partial(_never_last, bench, station))
        # Each port alone among its busy siblings. Then all, until each buffer may have held one.
        rounds = [[at] for at in ports]
        rounds += [ports] * min(bench.granted(ingress), _MOST_CUTS) * (count == bench.most_ports)
        with bench.probing("RAS.link-down-contained", "bursts that a failing link cuts short"):
            for failing in rounds:
                for at in failing:
                    bench.scoreboard.link_fails(at)
                siblings = [at for at in ports if at not in failing]
                both_ways = [path for at in siblings for path in ((at, peer), (peer, at))]
                sent = await bench.send(f for path in both_ways for f in bench.mixed(*path, 2))
                await _cut_bursts(bench, failing, peer)
                await bench.until(lambda sent=sent: all(t.response for t in sent))  # type: ignore[misc]
                bench.scoreboard.leave_drop_mode()
            await bench.drain_with_losses()
            paths = [path for at in ports for path in ((at, peer), (peer, at))]
            # Single beats go round the buffers first, since a burst may mend what a cut has left.
            singles = min(bench.granted(ingress), _MOST_CUTS) + 1
            await bench.complete((*path, bench.read()) for path in paths[:2] * singles)
            await bench.complete(flow for path in paths for flow in bench.mixed(*path, 4))
        ingress.config.callbacks.remove(never_last)
