"""The specification's worked examples. Each kind has a function from inputs to expected values."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path
from unittest.mock import patch

import pytest

from ualink.emulation import Emulation, Pod
from ualink.emulation.untimed import UntimedFabric
from ualink.emulation.wiring import AcceleratorPort, Wiring
from ualink.protocol import UsageError
from ualink.protocol.findings import Ledger
from ualink.protocol.switch import Crossbar, Route, SwitchPort
from ualink.protocol.switch.crossbar import Traffic
from ualink.protocol.tl import Device, StreamConfig
from ualink.protocol.tl.models import TransactionLayer
from ualink.protocol.upli import (
    DEFAULT_ATOMICS,
    ORIG_DATA,
    PINS,
    REQ,
    Command,
    Payload,
    Request,
    Response,
    Side,
    Status,
)
from ualink.protocol.upli.checks import InterfaceChecker, InterfaceConfig, Place
from ualink.protocol.upli.encodings import ELEMENT_BYTES, PORTS_BY_BIFURCATION
from ualink.protocol.upli.models import Behaviour, Completer, Originator
from ualink.protocol.upli.signals import with_credit_parity

DOCUMENT = json.loads(Path(__file__).with_name("vectors-upli.json").read_text(encoding="utf-8"))
VECTORS = {vector["id"]: vector for vector in DOCUMENT["vectors"]}

ORIG, COMP = PINS[Side.ORIGINATOR], PINS[Side.COMPLETER]
CONTENTS = bytes(range(1, 256))
"""In memory from address 0, so that a byte tells where it came from."""


def broken_rules(cycles, ports=1):
    """Of these (Originator's pins, Completer's pins), the first being the last cycle of reset."""
    ledger = Ledger()
    checker = InterfaceChecker(InterfaceConfig(Place.SOURCE, ports), dict.fromkeys(Side, ledger))
    for cycle, pins in enumerate(cycles):
        checker.observe(cycle == 0, *pins)
    return {violation.rule for violation in ledger.violations}


class Interface:
    """The two models face to face, with a checker that must find nothing."""

    def __init__(self, ports=1, originator=None, completer=None):
        self.originator, self.completer = Originator(ports, originator), Completer(ports, completer)
        self.memory = self.completer.device.memory
        self.memory.write(0, CONTENTS)
        self._ledger = Ledger()
        config = InterfaceConfig(Place.SOURCE, ports)
        self.checker = InterfaceChecker(config, dict.fromkeys(Side, self._ledger))
        self.cycles = [(0, 0), (0, 0)]
        self.checker.feed([(True, 0, 0), (False, 0, 0)])

    def run(self, cycles=60):
        for _ in range(cycles):
            orig, comp = self.cycles[-1]
            self.cycles.append((self.originator.step(comp), self.completer.step(orig)))
            self.checker.observe(False, *self.cycles[-1])
        assert self._ledger.violations == []
        return self

    def carry(self, request):
        self.originator.submit(request)
        assert self.run().originator.finished.popleft().response.status == Status.OKAY
        return self

    def signals(self):
        return [ORIG.unpack(orig) | COMP.unpack(comp) for orig, comp in self.cycles]

    def beats(self, channel, *names):
        valid = [signals for signals in self.signals() if signals[f"{channel}Vld"]]
        return [{name: beat[name] for name in names or beat} for beat in valid]

    def changed(self):
        return [at for at, byte in enumerate(self.memory.read(0, 255)) if byte != CONTENTS[at]]


def lanes_in(mask):
    return [lane for lane in range(64) if mask >> lane & 1]


def lanes_of(data):
    return data.to_bytes(64, "little")


def accepted(call, *arguments, **settings):
    try:
        call(*arguments, **settings)
    except UsageError:
        return False
    return True


def read(inputs):
    given = Request(Command.READ, inputs["ReqAddr"], inputs["ReqLen"], attr=inputs["ReqAttr"])
    masks, interface = given.lanes_selected(), Interface().carry(given)
    beats = interface.beats("RdRsp")
    addresses = [
        CONTENTS.index(lanes_of(beat["RdRspData"])[lane])
        for beat, mask in zip(beats, masks, strict=True)
        for lane in lanes_in(mask)
    ]
    built = Request.read(addresses[0], len(addresses))
    assert (built.addr, built.length, built.lanes_selected()) == (given.addr, given.length, masks)
    for unused in range(16) if given.length == 0 else ():
        assert replace(given, attr=given.attr & 0xF | unused << 4).lanes_selected() == masks
    return {
        **Interface().carry(built).beats("Req", "ReqCmd", "ReqNumBeats")[0],
        "beats": len(beats),
        "valid_lanes": [lanes_in(mask) for mask in masks],
        "valid_lane_masks": [f"{mask:#018x}" for mask in masks],
        "byte_addresses": addresses,
        "multi_beat_response": interface.beats(
            "RdRsp", "RdRspOffset", "RdRspNumBeats", "RdRspLast"
        ),
    }


def length(inputs):
    requests = [Request(Command.READ, 0, value, attr=0xFF) for value in inputs["ReqLen"]]
    assert [Request.read(0, request.size) for request in requests] == requests
    return {
        "bytes": [request.size for request in requests],
        "doublewords": [sum(map(int.bit_count, r.lanes_in_range())) / 4 for r in requests],
    }


def write(inputs):
    addr, enables = inputs["ReqAddr"], [int(mask, 16) for mask in inputs["OrigDataByteEn"]]
    data = bytes(~byte & 0xFF for byte in CONTENTS[addr:][: 4 * (inputs["ReqLen"] + 1)])
    if inputs["command"] == "WriteFull":
        request = Request.write_full(addr, data)
    else:
        by_lane = sum(mask << 64 * offset for offset, mask in enumerate(enables))
        request = Request.write(addr, data, by_lane >> addr % 64)
    interface = Interface().carry(request)
    (header,), beats = interface.beats("Req"), interface.beats("OrigData")
    assert (header["ReqAddr"], header["ReqLen"]) == (addr, inputs["ReqLen"])
    assert [beat["OrigDataByteEn"] for beat in beats] == enables
    assert all(interface.memory.read(at, 1)[0] == data[at - addr] for at in interface.changed())
    return {
        **interface.beats("Req", "ReqCmd", "ReqNumBeats")[0],
        "beats": len(beats),
        "data_lanes": [lanes_in(beat["OrigDataByteEn"]) for beat in beats],
        "byte_addresses": interface.changed(),
        "data_beats": interface.beats(
            "OrigData", "OrigDataOffset", "OrigDataLast", "OrigDataByteEnParity"
        ),
    }


def atomic(inputs):
    addr, req_len, operands = inputs["ReqAddr"], inputs["ReqLen"], inputs["operands"]
    enables, calls = int(inputs["OrigDataByteEn"], 16), []

    def invert(old, op1, op2, size):
        calls.append((op1 & 0xFF, op2 & 0xFF, size))
        return ~old

    # Each operand lane holds its own number, so the operation sees where its operands lay.
    numbered = Payload(int.from_bytes(bytes(range(64)), "little"), enables)
    given = Request(Command.ATOMIC_R, addr, req_len, attr=inputs["OpSize"] << 2, data=[numbered])
    interface, width = Interface(), ELEMENT_BYTES[inputs["OpSize"]]
    operation = replace(DEFAULT_ATOMICS[0], apply=invert, operands=operands)
    interface.completer.device.atomics = {0: operation}
    (response,) = interface.carry(given).beats("RdRsp")
    returned = {lane: byte for lane, byte in enumerate(lanes_of(response["RdRspData"])) if byte}
    assert [CONTENTS.index(byte) for byte in returned.values()] == interface.changed()

    elements = interface.changed()[::width]
    span = range(addr, addr + given.size // operands, width)
    values = [[value if at in elements else None for at in span] for value in (1, 2)]
    built = Request.atomic(0, addr, width, *values[:operands])
    assert (built.addr, built.length, built.data[0].enables) == (addr, req_len, enables)
    computed = {"op1_first_lanes": [op1 for op1, _, _ in calls]}
    if operands == 2:
        computed["op2_first_lanes"] = [op2 for _, op2, _ in calls]
    for value, first_lanes in enumerate(computed.values(), 1):
        placed = enumerate(lanes_of(built.data[0].data))
        assert [lane for lane, byte in placed if byte == value] == first_lanes
    (size,) = {size for _, _, size in calls}
    return computed | {
        "element_bytes": size,
        "element_addresses": elements,
        "returned_first_lanes": list(returned)[::width],
        "returned_lane_mask": f"{sum(1 << lane for lane in returned):#018x}",
        "ReqNumBeats": built.num_beats,
        "ReqAttr_with_OpType_0": built.attr,
        "AtomicR_response": interface.beats("RdRsp", "RdRspOffset", "RdRspNumBeats", "RdRspLast")[
            0
        ],
    }


def credit_cost(inputs):
    interface, channels = Interface().run(), (REQ, ORIG_DATA)
    for channel in channels:
        interface.completer.returners[channel].withheld = 1
    before = {channel: interface.checker.credits(channel).held(0, 0) for channel in channels}
    interface.carry({"Write": Request.write}[inputs["command"]](0, bytes(inputs["bytes"])))
    return interface.beats("Req", "ReqLen", "ReqNumBeats")[0] | {
        f"{channel.name}_credits": held - interface.checker.credits(channel).held(0, 0)
        for channel, held in before.items()
    }


def tdm(inputs):
    ports = inputs["ports"]
    interface = Interface(ports).run()
    interface.originator.submit(Request.read(0x1000, 4, port=inputs["first_ReqPortID"]))
    while interface.originator.unsent:
        interface.run(1)
    first = len(interface.cycles) - 1
    for port, _ in product(range(ports), range(2)):
        interface.originator.submit(Request.read(256 * port, 4, port=port))
    # Two whole rotations, or three cycles where there is nothing to rotate.
    cycles = interface.run(max(2 * ports, 3) - 1).cycles
    assert all(signals["ReqVld"] for signals in interface.signals()[first:])
    driven = [beat["ReqPortID"] for beat in interface.beats("Req")]
    for cycle, port in product(range(first + 1, len(cycles)), range(4)):
        orig, comp = cycles[cycle]
        moved = replace(REQ.decode(orig >> REQ.lsb), port=port)
        orig ^= (REQ.encode(REQ.decode(orig >> REQ.lsb)) ^ REQ.encode(moved)) << REQ.lsb
        broken = broken_rules([*cycles[:cycle], (orig, comp)], ports)
        legal = not broken & {"UPLI.tdm-req-phase", "UPLI.port-id-in-range"}
        assert legal == (port == driven[cycle - first])
    return {"port_by_cycle": driven}


def handshake(inputs):
    order, gap = inputs["rising_order"], 40
    due = {name: gap * (place + 1) for place, name in enumerate(order)}
    behaviours = [
        Behaviour(due[f"{us}ClkReq"], due[f"{us}ClkAck"] - due[f"{them}ClkReq"])
        for us, them in (("Orig", "Comp"), ("Comp", "Orig"))
    ]
    interface = Interface(1, *behaviours)
    interface.originator.submit(Request.read(0, 4))
    so_far = [[] for _ in order]
    for signals in interface.run(5 * gap).signals():
        risen = sum(signals[name] for name in order)
        assert all(signals[name] for name in order[:risen])
        for stage in so_far[max(risen - 1, 0) :]:
            stage.append(signals)

    def wires(layout, risen):
        return layout.pack(**{name: 1 for name in order[:risen] if name in layout.fields})

    credit = with_credit_parity(1)
    probes = {
        "originator_may_send_credits": ("WrRspCreditVld", "CONN.orig-credits-after-ack"),
        "completer_may_send_credits": ("ReqCreditVld", "CONN.comp-credits-after-ack"),
        "beats_allowed_given_credit": ("ReqVld", "CONN.beats-need-all-four"),
    }
    computed = {}
    for key, (signal, rule) in probes.items():
        computed[key] = [any(signals[signal] for signals in stage) for stage in so_far]
        word = REQ.encode(Request.read(0, 4, tag=0, port=0)) if signal == "ReqVld" else credit
        extra = [
            word << side.fields[signal].lsb if signal in side.fields else 0 for side in (ORIG, COMP)
        ]
        for risen, sent in enumerate(computed[key], 1):
            cycles = [(0, 0), *[(wires(ORIG, n), wires(COMP, n)) for n in range(risen + 1)]]
            cycles.append((cycles[-1][0] | extra[0], cycles[-1][1] | extra[1]))
            assert (rule not in broken_rules(cycles)) == sent
    return computed


def reset(inputs):
    levels = inputs["UPLIReset_N_by_cycle"]
    assert levels == [0] + [1] * (len(levels) - 1), "`broken_rules` resets in cycle 0 alone"
    signals, cycles = Interface().run(len(levels) - 2).signals(), range(len(levels))
    driven = [cycle["OrigClkReq"] for cycle in signals]
    assert [cycle["CompClkReq"] for cycle in signals] == driven
    for pins in (ORIG.pack(OrigClkReq=1), 0), (0, COMP.pack(CompClkReq=1)):
        rising = [[pins if cycle >= rise else (0, 0) for cycle in cycles] for rise in cycles]
        assert [not broken_rules(attempt) for attempt in rising] == driven
    return {"earliest_ClkReq_by_cycle": driven}


def pod_of(inputs):
    names = {ports: name for name, ports in PORTS_BY_BIFURCATION.items()}
    stations, bifurcation = inputs["stations_per_accelerator"], names[inputs["ports_per_station"]]
    return Pod(inputs["accelerators"], stations=stations, bifurcation=bifurcation)


def wiring(inputs):
    pod = pod_of(inputs)
    wired = Wiring(pod)
    ends = product(pod.accelerators, range(pod.stations), range(inputs["ports_per_station"]))
    links = {end: wired.switch_end(AcceleratorPort(*end)) for end in ends}
    assert all(wired.accelerator_end(*far) == near for near, far in links.items())
    drawn = [links[tuple(end)] for end in inputs["accelerator_station_port"]]
    assert {switch for switch, _ in links.values()} == set(range(wired.switches))
    return {
        "switches": wired.switches,
        "switch_station_port": [[switch, *port] for switch, port in drawn],
        "links": len(set(links.values())),
    }


def route(inputs):
    pod = pod_of(VECTORS[inputs["wiring"]]["inputs"])
    assert PORTS_BY_BIFURCATION[pod.bifurcation] == inputs["ports_per_station"]
    src, dst, seen, computed = inputs["source"], inputs["destination"], [], {}
    leaving, wired = AcceleratorPort(src, **inputs["source_egress"]), Wiring(pod)
    addr = next(at for at in range(0, 1 << 16, 256) if wired.source_port(src, dst, at) == leaving)

    class Traced(UntimedFabric):
        def _to_switch(self, end, item):
            seen.append((end, replace(item)))
            return super()._to_switch(end, item)

        def _from_switch(self, switch, kind):
            for end, item in super()._from_switch(switch, kind):
                computed["switch"] = switch
                seen.append((end, replace(item)))
                yield end, item

    class TracedCrossbar(Crossbar):
        def offer(self, station, item):
            seen.append((SwitchPort(station, item.port), replace(item)))
            return super().offer(station, item)

        def take(self, egress, kind):
            if item := super().take(egress, kind):
                seen.append((egress, replace(item)))
            return item

    with (
        patch("ualink.emulation.emulation.UntimedFabric", Traced),
        patch("ualink.emulation.wiring.Crossbar", TracedCrossbar),
    ):
        Emulation(pod).run({src: lambda acc: acc.read(dst, addr, 4)})
    there, back = seen[:4], seen[:3:-1]
    places = [place for place, _ in there]
    assert [place for place, _ in back] == places
    assert (places[0], places[3].accelerator) == (leaving, dst)
    keys = "switch_ingress", "switch_egress", "destination_ingress"
    for key, place in zip(keys, places[1:], strict=True):
        computed[key] = {"station": place.station, "port": place.port}
    for channel, trace in (("Req", there), ("RdRsp", back)):
        assert {type(item) for _, item in trace} == {Request if trace is there else Response}
        for suffix, field in (("PortID", "port"), ("SrcPhysAccID", "src"), ("DstPhysAccID", "dst")):
            computed[channel + suffix] = [getattr(item, field) for _, item in trace]
    return computed


def route_table(inputs):
    stations = [inputs["max_ports_per_station"]] * inputs["stations"]
    crossbar, reached = Crossbar(stations), []
    for egress in map(SwitchPort._make, product(range(2 * len(stations)), range(8))):
        crossbar.tables[0][0] = Route(egress)
        crossbar.offer(0, Response())
        for port in crossbar.waiting(Traffic.WRITE_RESPONSE):
            crossbar.take(port, Traffic.WRITE_RESPONSE)
            reached.append(port)
    store = crossbar.tables[0].__setitem__
    return {
        "station_bits": max(port.station for port in reached).bit_length(),
        "port_bits": max(port.port for port in reached).bit_length(),
        "min_entries": min(n for n in range(1025) if accepted(Crossbar, stations, table_entries=n)),
        "deny_bits_per_entry": sum(accepted(store, 0, Route(reached[0], 1 << n)) for n in range(8)),
        "tables": len(set(map(id, crossbar.tables))),
    }


def link_down(inputs):
    assert inputs["failed_link"] == "one port of accelerator A to the switch"
    assert inputs["traffic"] == "accelerator B has a Request open to A over that link"

    tls = {device: TransactionLayer(StreamConfig(device), ports=4) for device in Device}
    for tl in tls.values():
        tl.link_down(1)
    scopes = {(0, 1, 2, 3): "all", (1,): "failed port only"}

    def outcome(watchdog, isolate):
        """The Completer is the TL's UPLI side: it answers nothing, and may pass on ISOLATE."""
        interface = Interface(ports=4)
        interface.completer.device = lambda request: None
        interface.originator.watchdog_cycles = watchdog
        transaction = interface.originator.submit(Request.read(0, 4, port=1))
        assert not interface.run().originator.isolated
        if isolate:
            interface.completer.respond(tls[Device.ACCELERATOR].take_response(1))
        return interface.run(), transaction

    def state(interface, cause):
        return f"isolated by {cause}" if interface.originator.isolated else "running"

    assert not outcome(None, isolate=False)[0].originator.isolated
    (at_a, _), (at_b, lost) = outcome(None, isolate=True), outcome(80, isolate=False)
    (isolate,) = at_a.beats("WrRsp")
    assert at_a.checker.lapsed
    return {
        "A_tl_drop_ports": scopes[tuple(tls[Device.ACCELERATOR].dropping)],
        "switch_tl_drop_ports": scopes[tuple(tls[Device.SWITCH].dropping)],
        "A_originator": state(at_a, "ISOLATE"),
        "B_originator": state(at_b, "watchdog"),
        "ISOLATE_WrRspStatus": isolate["WrRspStatus"],
        "status_given_to_B_device": lost.response.status,
    }


KINDS = {
    compute.__name__.replace("_", "-"): compute
    for compute in (
        *(read, length, write, atomic, credit_cost, tdm, handshake, reset),
        *(wiring, route, route_table, link_down),
    )
}


class Inputs(dict):
    def __init__(self, given):
        super().__init__(given)
        self.unused = set(given)

    def __getitem__(self, key):
        self.unused.discard(key)
        return super().__getitem__(key)


def compare(vector):
    inputs, groups = Inputs(vector["inputs"]), vector["expected"].values()
    computed = KINDS[vector["kind"]](inputs)
    assert not inputs.unused
    assert sorted(computed) == sorted(key for group in groups for key in group)
    assert computed == {key: group[key] for group in groups for key in group}


@pytest.mark.parametrize("vector", DOCUMENT["vectors"], ids=lambda vector: vector["id"])
def test_vector(vector):
    compare(vector)


def test_no_vector_is_missing():
    assert len(VECTORS) == len(DOCUMENT["vectors"]) == 20
    assert {vector["kind"] for vector in VECTORS.values()} == KINDS.keys()


@pytest.mark.parametrize("change", [{"bytes": [4, 255]}, {"unknown": 1}, {"doublewords": [1, 64]}])
def test_a_wrong_unknown_or_shadowed_value_fails(change):
    vector = VECTORS["reqlen-extremes"]
    expected = vector["expected"] | {"derived": vector["expected"]["derived"] | change}
    with pytest.raises(AssertionError):
        compare(vector | {"expected": expected})
