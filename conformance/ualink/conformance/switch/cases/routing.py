"""Routing tables and deny bits (10.7)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.switch.bench import SwitchBench
from ualink.conformance.switch.linked_bench import LinkedSwitchBench
from ualink.conformance.upli.cases.scenes import MOST_PORTS
from ualink.protocol.switch import SwitchPort
from ualink.protocol.switch.routing import DENY_ALL, MAX_ENTRIES
from ualink.protocol.upli import ORIG_DATA, RD_RSP, Request
from ualink.protocol.upli.encodings import ADDRESS_BITS, ID_BITS, TAG_BITS

_SWITCH = Role.SWITCH_CORE, Role.SWITCH
_Bench = SwitchBench | LinkedSwitchBench
_A, _B = SwitchPort(0), SwitchPort(1)
_MOST_STATIONS = 256
_ENTRIES_OVER_LINKS = 64
"""A link is slow to simulate, so only so many entries of a table are tried through one."""


async def _reset_without_routes(bench: _Bench, ports: int | None = None) -> None:
    bench.routes_after_reset = False
    await bench.reset(ports=ports)
    bench.routes_after_reset = True


def _both_kinds(bench: _Bench, at: SwitchPort, dst: int) -> list[tuple[SwitchPort, Request]]:
    return [
        (at, replace(request, dst=dst)) for request in (bench.read(2), bench.write(bench.max_beats))
    ]


@case(roles=_SWITCH, rules=["SW.any-port-to-any-port", "SW.u-turn"], tour=True)
async def every_port_to_every_port(bench: _Bench) -> None:
    """From each port to a neighbour, then to every other port, and then to itself."""
    for count in sorted({bench.design.port_counts[0], bench.most_ports}):
        await bench.reset(ports=count)
        ports = bench.switch_ports
        await bench.complete([(_A, _B, bench.write()), (_B, _A, bench.read())])
        with bench.probing("SW.any-port-to-any-port", "routes between all other pairs of ports"):
            for at in ports:
                others = [to for to in ports if to != at]
                await bench.send(
                    (at, to, bench.random.choice((bench.read, bench.write))()) for to in others
                )
            await bench.drain()
        with bench.probing("SW.u-turn", "routes back out of the port of entry"):
            await bench.complete(
                (at, at, make(2)) for at in ports for make in (bench.read, bench.write)
            )


@case(
    roles=[Role.SWITCH_CORE],
    rules=[
        "UPLI.req-ids-preserved",
        "UPLI.req-fields-preserved",
        "UPLI.rsp-fields-preserved",
        "UPLI.rdrsp-error-full-length",
    ],
    tour=True,
)
async def every_field_bit_crosses(bench: SwitchBench) -> None:
    """Walk through IDs, tag and address, with every status and with authentication tags."""
    for agent in bench.agents:
        agent.config.interface = replace(agent.config.interface, authenticating=True)
    bench.device.auth_tags, bench.device.error_chance = True, 0.4
    await _reset_without_routes(bench)
    random, entries = bench.random, bench.design.table_entries
    ids = sorted({0, entries - 1, *[1 << bit for bit in range(ID_BITS) if 1 << bit < entries]})
    for turn, (src, dst) in enumerate(zip(ids, ids[1:] + ids[:1], strict=True)):
        bench.ids[_A], bench.ids[_B] = src, dst
        await bench.set_route(_A.station, dst, _B)
        await bench.set_route(_B.station, src, _A)
        bits = range(2 + turn, ADDRESS_BITS, len(ids))
        requests = [Request.read(1 << bit, 4) for bit in bits] + [
            Request.write(1 << bit, b"ab") for bit in bits
        ]
        for number, request in enumerate(requests):
            request.tag = 1 << (turn + number) % TAG_BITS
            request.auth_tag, request.asi = random.getrandbits(64), random.getrandbits(2)
            request.metadata, request.vc = random.getrandbits(8), random.choice(bench.vcs)
        await bench.complete((_A, _B, request) for request in requests)


@case(roles=_SWITCH, rules=["SW.route-request-by-dst", "SW.route-response-by-dst"])
async def ids_that_differ_in_one_bit(bench: _Bench) -> None:
    """For each bit of the ID in turn, two Accelerators that only that bit tells apart."""
    await _reset_without_routes(bench)
    ids = range(bench.id_count)
    masks = [1 << bit for bit in range(ID_BITS) if 1 << bit in ids]
    at_random = [bench.random.choice([n for n in ids if n & mask]) for mask in masks]
    # Lone bits come first: if one is ignored, the ID lands on entry 0, which is in use.
    for mask, high in zip(masks * 2, masks + at_random, strict=True):
        bench.ids[_A], bench.ids[_B] = high ^ mask, high
        for at, to in product((_A, _B), repeat=2):
            await bench.set_route(at.station, bench.ids[to], to)
        await bench.complete(
            (at, to, make())
            for at, to in ((_A, _B), (_B, _A))
            for make in (bench.read, bench.write)
        )


@case(roles=_SWITCH, rules=["SW.table-denies-after-reset"], tour=True)
async def fresh_switch_forwards_nothing(bench: _Bench) -> None:
    """After a reset, try the routes that worked before it, every entry written, and others."""
    await bench.reset(ports=bench.most_ports)
    await bench.exercise(4)
    entries: Sequence[int] = range(bench.id_count)
    if isinstance(bench, LinkedSwitchBench):
        entries = bench.random.sample(entries, min(len(entries), _ENTRIES_OVER_LINKS))
    written = [(bench.random.choice(bench.switch_ports), dst) for dst in entries]
    for at, dst in written:
        await bench.set_route(at.station, dst, _B)
    old_ids = [*bench.ids.values(), 0, bench.id_count - 1]
    await _reset_without_routes(bench, bench.most_ports)
    for at in bench.switch_ports:
        for dst in (*bench.random.sample(old_ids, 2), *old_ids[-2:]):
            await bench.send_to_ids(_both_kinds(bench, at, dst))
    await bench.send_to_ids((at, replace(bench.read(), dst=dst)) for at, dst in written)
    await bench.drain_with_losses()


@case(roles=_SWITCH, rules=["SW.dst-beyond-table-denied"])
async def ids_past_the_table(bench: _Bench) -> None:
    """Send to IDs that would wrap onto open routes."""
    entries = bench.design.table_entries
    carried = (
        MAX_ENTRIES if bench.design.role.base is Role.SWITCH_CORE else bench.design.tl.accelerators
    )
    await bench.require(entries < carried, "the routing table has an entry for every ID")
    await bench.reset()
    known, wrap = bench.ids[_B], 1 << (entries - 1).bit_length()
    aliases = {entries, carried - 1, known + entries, *range(known + wrap, carried, wrap)}
    await bench.set_route(_A.station, 0, _B)
    for dst in sorted(alias for alias in aliases if alias < carried)[:32]:
        await bench.send_to_ids(_both_kinds(bench, _A, dst))
    await bench.drain_with_losses()


@case(roles=_SWITCH, rules=["SW.denied-dropped-silently", "SW.denied-logged"], tour=True)
async def denied_routes(bench: _Bench) -> None:
    """Deny a route for Requests or for one kind of Response, between traffic that is allowed."""
    rule = "SW.denied-logged"
    if not bench.has_hook("status"):
        bench.not_applicable("the design's hooks have no status", rule)

    def anything() -> Request:
        return bench.generator().request(bench.region())

    def some(make: Callable[[int], Request]) -> Callable[[], Request]:
        return lambda: make(bench.random.randint(1, bench.max_beats))

    # Each at another station, whose flag no earlier one has set.
    for turn, make in enumerate((anything, some(bench.read), some(bench.write), anything)):
        await bench.reset()
        if not turn:
            await bench.exercise(10)
            await bench.expect_no_flag(rule, "denied")
        here, target = bench.ports_of(turn)[0], bench.ports_of(turn + 1)[0]
        at, to = (here, target) if make is anything else (target, here)
        await bench.set_route(here.station, bench.ids[target], target, DENY_ALL)
        await bench.send((at, each, make()) for each in (to, at) * 12)
        await bench.drain_with_losses()
        if bench.has_hook("status"):
            flags = await bench.flags(here.station)
            expected = f"a record of denied traffic at station {here.station}"
            bench.expect(rule, "denied" in flags, expected, f"status {sorted(flags)}")


@case(roles=[Role.SWITCH_CORE], rules=["SW.denied-dropped-silently"])
async def routes_to_absent_ports(bench: SwitchBench) -> None:
    """Entries name a port that is not in use, or a station past the last. Other routes go on."""
    await bench.require(bench.design.denies_absent_ports, "it does not claim denies_absent_ports")
    stations = bench.design.stations
    for count in bench.design.port_counts:
        await bench.reset(ports=count)
        await bench.complete(bench.mixed(_A, _B, 2))
        absent = [SwitchPort(_B.station, port) for port in range(count, MOST_PORTS)]
        absent += [SwitchPort(n) for n in (stations, stations + 1) if n < _MOST_STATIONS]
        with bench.probing("SW.denied-dropped-silently", "routes to ports that do not exist"):
            for egress in absent:
                await bench.set_route(_A.station, bench.ids[_B], egress)
                for at, to in ((_A, _B), (_B, _A), (_A, _A)):
                    await bench.send(bench.mixed(at, to, 2))
                await bench.drain_with_losses()


@case(roles=_SWITCH, rules=["SW.table-deny-per-ingress-port", "SW.table-shared-in-station"])
async def ports_share_a_table(bench: _Bench) -> None:
    """All ports of a station follow one entry, and each obeys its own deny bit."""
    await bench.require(bench.most_ports > 1, "the design has one port to a station")
    await bench.reset(ports=bench.most_ports)
    siblings = [SwitchPort(0, port) for port in range(bench.most_ports)]
    targets = [SwitchPort(1, port) for port in range(bench.most_ports)]
    await bench.complete([(_A, _B, bench.write())])
    # Only port 0 uses a table so far, since the Responses of the other targets are held back.
    parked: list[Request] = []
    bench.answer = parked.append
    await bench.send((_A, to, bench.write()) for to in targets)
    await bench.until(lambda: len(parked) == len(targets))
    bench.answer = bench.device
    with bench.probing("SW.table-shared-in-station", "the same entries used from the other ports"):
        for request in parked:
            bench.respond(_B.station, bench.device(request))
        await bench.complete((at, to, bench.write()) for at in siblings[1:] for to in targets)
    with bench.probing("SW.table-deny-per-ingress-port", "an entry that denies only some ports"):
        for deny in (0b1110, 0b0001, 0b0110, 0b1001, 0b0100):
            await bench.set_route(0, bench.ids[_B], _B, deny)
            for at in siblings:
                await bench.send([(at, _B, bench.write(2)), (_B, at, bench.read())])
            await bench.drain_with_losses()


@case(roles=_SWITCH, rules=["SW.table-per-station"])
async def each_station_has_its_own_table(bench: _Bench) -> None:
    """Write one ID's entry differently in every station's table."""
    await bench.reset()
    ports, stations = bench.switch_ports, range(bench.design.stations)
    await bench.exercise(8)
    spare = [n for n in range(bench.id_count) if n not in bench.ids.values()]
    await bench.require(spare, "the routing table has no entry to spare")
    with bench.probing("SW.table-per-station", "one ID routed differently at each station"):
        # In both orders, because a later write hides what an earlier one leaked into its table.
        for order in (stations, stations[::-1]):
            for station in order:
                await bench.set_route(station, spare[0], SwitchPort((station + 1) % len(stations)))
            await bench.send_to_ids(e for at in ports for e in _both_kinds(bench, at, spare[0]))
            await bench.drain()


@case(roles=_SWITCH, rules=["UPLI.vpod-no-cross-traffic"])
async def two_virtual_pods(bench: _Bench) -> None:
    """Split the ports in two by deny bits, and let everyone try to reach everyone."""
    await bench.reset(ports=bench.most_ports)
    ports, random = bench.switch_ports, bench.random
    await bench.exercise(10)
    red = set(random.sample(ports, len(ports) // 2))
    with bench.probing("UPLI.vpod-no-cross-traffic", "traffic aimed across two Virtual Pods"):
        for station in range(bench.design.stations):
            for to in ports:
                outsiders = [
                    at for at in ports if at.station == station and (at in red) != (to in red)
                ]
                await bench.set_route(
                    station, bench.ids[to], to, sum(1 << at.port for at in outsiders)
                )
        generator = bench.generator()
        flows = [(at, random.choice(ports), generator.request(bench.region())) for at in ports * 10]
        await bench.send(flows)
        await bench.drain_with_losses()


async def _slow_bursts_to_a_fast_port(bench: SwitchBench) -> None:
    """So many from each slow port that one begins in each of its buffers."""
    counts = bench.design.port_counts
    await bench.reset(ports=[counts[-1], *[counts[0]] * (bench.design.stations - 1)])
    count, beats = min(bench.granted(bench.ingress[0]), 64), min(bench.max_beats, 2)
    await bench.complete(
        bench.flow_through(channel, at, _B, beats)
        for channel in (ORIG_DATA, RD_RSP)
        for at in bench.ports_of(0) * count
    )


@case(roles=_SWITCH, rules=["SW.station-bifurcation-independent"])
async def stations_split_differently(bench: _Bench) -> None:
    """Fast ports feed slow ones, and slow ones fast."""
    counts, stations = bench.design.port_counts, range(bench.design.stations)
    await bench.require(len(counts) > 1, "the design has one bifurcation")
    await bench.reset(ports=counts[-1])
    await bench.exercise(10)
    with bench.probing("SW.station-bifurcation-independent", "stations in different bifurcations"):
        for shift in range(2):
            await bench.reset(
                ports=[counts[-1 - (station + shift) % len(counts)] for station in stations]
            )
            await bench.exercise(50)
        if isinstance(bench, SwitchBench):
            await _slow_bursts_to_a_fast_port(bench)
