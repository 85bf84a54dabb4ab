"""Cases for corners of our own RTL, where UALink 1.0 or a hook leaves a design free."""

from itertools import product, takewhile

from ualink.conformance.extend import case
from ualink.conformance.reduction.bench import ENGINE
from ualink.conformance.switch.cases.upsets import Victim
from ualink.conformance.tl.scenes import all_released, inbound, outbound
from ualink.conformance.tl.terms import Terms
from ualink.protocol.switch import SwitchPort
from ualink.protocol.tl.models import Grant
from ualink.protocol.upli import RD_RSP, REQ, WR_RSP
from ualink.protocol.upli.encodings import REGION_BYTES


@case(roles="switch-core")
async def egress_flips_to_an_absent_port(bench):
    """Every station has one port, so no scheduler ever takes an item for port 1."""
    for station, channel in enumerate((REQ, RD_RSP, WR_RSP)):
        victim = Victim(bench, channel, station=station, patience=64)
        await victim.strand(seed=1)
        assert await bench.call_hook("upset_core", station, f"{channel.name}Egress")
        victim.expect_drop_mode()
        assert await victim.leaves() is None
        assert await bench.stations_with("control_error") == [station], channel.name
        await bench.call_hook("recover")
        assert await bench.stations_with("drop_mode") == [station], channel.name


async def _meet_a_shared_pool(bench, credits):
    grant = Grant(request_data=(credits, 0, 0, 0, 0), response_data=(0,) * 5, shared_data=True)
    await bench.reset(terms=Terms(device="switch", grant=grant))
    await all_released(bench)


def _with_data(bench, beats, count, *, writes):
    """For each of these, the design sends so many beats over the link."""
    way, make = (outbound, bench.write) if writes else (inbound, bench.read)
    return way(bench, [make(beats) for _ in range(count)])


@case(roles="tl")
async def a_burst_amid_single_beats(bench):
    """Those of the other class could take each credit of a small pool as it comes back."""
    limit = bench.design.limits.passed_over
    for credits, writes in product((4, 7), (True, False)):
        await _meet_a_shared_pool(bench, credits)
        await bench.send(_with_data(bench, 1, 2 * limit, writes=writes))
        await bench.cycles(32)
        since = len(bench.transmitted)
        await bench.complete(_with_data(bench, 4, 1, writes=not writes))
        sent = [len(c.transfer.data) for found in bench.transmitted[since:] for c in found.carriers]
        passed = [*takewhile(lambda beats: beats < 4, sent)].count(1)
        assert passed <= limit, (credits, writes, passed)


@case(roles="tl")
async def responses_pass_a_write_that_waits_for_good(bench):
    """The partner keeps a write, so the next one never has the whole pool to save up (10.4)."""
    await _meet_a_shared_pool(bench, 4)
    end = bench.partner.ends[0]
    end.take_request = lambda: None
    await bench.send([*outbound(bench, map(bench.write, (1, 4)))])
    await bench.cycles(32)
    reads = await bench.send(_with_data(bench, 1, 40, writes=False))
    assert await bench.within(lambda: all(each.response for each in reads))
    del end.take_request


@case(roles="reduction")
async def a_core_fault_cuts_a_command(bench):
    """Its last beat is lost on the way to the engine, whose slot holds an earlier command's."""
    requester, member = members = [SwitchPort(0), SwitchPort(1)]
    await bench.reset(engine=True)
    await bench.set_group(0, members)

    def store(byte):
        return requester, ENGINE, bench.commands.store(0, 0, bytes([byte]) * REGION_BYTES)

    await bench.complete(store(0xAA) for _ in range(4 * bench.facts.quota))
    bench.excuse("RED.member-request")
    bench.expect_drop_mode(bench.egress[requester.station])
    bench.arrivals.clear()
    _, _, command = flow = store(0x55)
    await bench.send([flow])
    await bench.until(lambda: not bench.ingress[requester.station].model.unsent)
    await bench.cycles(2)
    await bench.call_hook("upset_core", requester.station, "OrigDataOffset")
    await bench.quiet()
    assert await bench.stations_with("control_error") == [requester.station]
    (write,) = (each for each in bench.arrivals if each.dst == bench.ids[member])
    assert write.data[:3] == command.data[:3]
    last = write.data[3]
    assert (last.poisoned, last.data) == (True, 0), f"{last.poisoned=}, {last.data:#x}"
