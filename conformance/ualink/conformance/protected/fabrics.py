"""Where the ends of protected traffic meet the bench of each role."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Generic, TypeVar

from ualink.conformance.protected.ends import Limits, Path, Seat
from ualink.conformance.switch.bench import SwitchBench
from ualink.conformance.switch.linked_bench import LinkedSwitchBench
from ualink.conformance.tl.bench import TlBench
from ualink.conformance.tl.terms import Terms
from ualink.conformance.upli.agents import CompleterAgent, OriginatorAgent
from ualink.conformance.upli.bench import PLAIN, Bench
from ualink.protocol.switch import SwitchPort
from ualink.protocol.tl import Device
from ualink.protocol.tl.checks import Unpacked
from ualink.protocol.tl.checks.backlog import part_begun_by
from ualink.protocol.tl.models import Grant, Packing
from ualink.protocol.tl.transfers import ResponsePart, Transfer
from ualink.protocol.upli import Payload, RdRspBeat, Request, WrRspBeat
from ualink.protocol.upli.absence import POISON_SIGNALS
from ualink.protocol.upli.models.completer import response_beats

AnyBench = TlBench | SwitchBench | LinkedSwitchBench
_B = TypeVar("_B", bound=AnyBench, covariant=True)

# Few credits, mostly by VC, so that queues form in the design and one VC could pass another.
_CROWDED = replace(PLAIN, pool_credits=1, vc_credits=1, refund_delay=(0, 8))
_PARTNER = Terms(
    strict=True,
    encrypted=True,
    grant=Grant.alike(4, 12, 2, 8),
    packing=Packing(compress_responses=0, pool_chance=0.5, scatter=True),
)
_AUTH_TAGS = "ReqAuthTag", "RdRspAuthTag", "WrRspAuthTag"


class Fabric(ABC, Generic[_B]):
    """A design in one of its modes, in Strict Ordering Mode, with checkers set for ciphertext."""

    def __init__(self, bench: _B, ports: int) -> None:
        self.bench, self._ports = bench, ports
        self.deliver: Callable[[int, Transfer], None] = lambda plane, transfer: None
        """Is given each transaction that has crossed, with its plane."""

    @property
    def auth_modes(self) -> Sequence[bool]:
        return self.bench.design.tl.auth

    @property
    def why_unfit(self) -> str:
        """For protected traffic of any kind, by its description."""
        bench = self.bench
        if bench.design.ordering != "strict" and not bench.has_hook("set_strict"):
            return "the design is non-strict, and its hooks have no set_strict"
        if not bench.design.tl.message_enables:
            return "its links drop a message's byte enables, which in a KeyRollMSG are ciphertext"
        return ""

    @property
    def flits(self) -> Sequence[Unpacked] | None:
        """Those that the design has sent since the reset. None if it has no links."""
        return None

    @abstractmethod
    async def open(self, auth: bool) -> tuple[list[Path], Limits]:
        """Reset the design, and take over all that sends and answers around it."""

    @abstractmethod
    def withhold_credits(self, withholds: bool) -> None:
        """Wherever traffic leaves the design."""


def _all_have(bench: Bench, signals: Sequence[str]) -> bool:
    return all(bench.has(agent, signal) for agent in bench.agents for signal in signals)


class _UpliEnd:
    """A station's two agents, which send whole transactions in order and gather what comes."""

    def __init__(
        self, ingress: OriginatorAgent, egress: CompleterAgent, deliver: Callable[[Transfer], None]
    ) -> None:
        self._originator, self._completer, self._deliver = ingress.model, egress.model, deliver
        self._reading: dict[int, tuple[ResponsePart, int]] = {}
        self._originator.on_unpaired = self._gather

    def send(self, transfer: Transfer) -> None:
        if isinstance(transfer, Request):
            self._originator.submit(transfer)
            return
        beats = response_beats(transfer)
        if isinstance(first := beats[0], RdRspBeat) and len(beats) == 1:
            beats = [first._replace(offset=transfer.offset, last=transfer.last)]
        self._completer.send(beats)

    def _gather(self, beat: RdRspBeat | WrRspBeat) -> None:
        if isinstance(beat, WrRspBeat):
            self._deliver(part_begun_by(beat)[0])
            return
        part, beats = self._reading.pop(beat.port, part_begun_by(beat))
        part.data.append(Payload(beat.data, poisoned=bool(beat.poisoned)))
        part.auth_tag = part.auth_tag or beat.auth_tag  # Nothing says which beats show it.
        if len(part.data) < beats:
            self._reading[beat.port] = part, beats
        else:
            self._deliver(part)


class _ThroughTl(Fabric[TlBench]):
    """Each link is a plane, with an Accelerator at one end and its peers beyond the other."""

    def __init__(self, bench: TlBench, ports: int, device: Device) -> None:
        super().__init__(bench, ports)
        self._device = device

    @property
    def why_unfit(self) -> str:
        # Security is optional in an Accelerator (9.5.7), and required of a Switch (9.5.14).
        if self._device is Device.ACCELERATOR and True not in self.auth_modes:
            return "the design is an Accelerator's and has no tl.auth, so it may have no security"
        return super().why_unfit

    @property
    def flits(self) -> Sequence[Unpacked]:
        return self.bench.transmitted

    def _arrive(self, transfer: Transfer) -> None:
        self.deliver(transfer.port, transfer)

    def withhold_credits(self, withholds: bool) -> None:
        self.bench.withhold_credits(self.bench.agents, 0b1111 * withholds)
        for end in self.bench.partner.ends:
            end.withholds_credits = withholds

    async def open(self, auth: bool) -> tuple[list[Path], Limits]:
        bench, paths = self.bench, []
        terms = replace(_PARTNER, device=self._device.value, auth=auth)
        await bench.reset(_CROWDED, terms=terms, ports=self._ports)
        bench.answer = bench.partner.on_unpaired = self._arrive
        upli = _UpliEnd(bench.ingress, bench.egress, self._arrive)
        for port, end in enumerate(bench.partner.ends):
            near: Callable[[Transfer], None] = upli.send
            own, theirs = (near, end.submit)[:: 1 if self._device is Device.ACCELERATOR else -1]
            accelerator = Seat(port, bench.pod.accelerators[port], port, own)
            for peer in bench.pod.peers[port][: 1 if port else 2]:
                seat = Seat(port, peer, port, theirs)
                paths += [Path(accelerator, seat), Path(seat, accelerator)]
        beats = bench.max_beats, bench.partner.longest_response
        return paths, Limits(bench.vcs, *beats, _all_have(bench, POISON_SIGNALS))


_S = TypeVar("_S", bound=SwitchBench | LinkedSwitchBench)


class _ThroughSwitch(Fabric[_S]):
    def _arrive(self, transfer: Transfer) -> None:
        self.deliver(0, transfer)

    async def _paths(
        self, sender: Callable[[SwitchPort], Callable[[Transfer], None]]
    ) -> list[Path]:
        """Among up to three ports, so that streams share each egress and PortID has to change."""
        bench = self.bench
        if bench.has_hook("set_strict"):
            await bench.set_strict(True)
        bench.answer = self._arrive
        ports = bench.switch_ports
        chosen = dict.fromkeys([ports[0], ports[-1], ports[1]])
        seats = [Seat(0, bench.ids[at], at.port, sender(at)) for at in chosen]
        return [Path(*pair) for pair in permutations(seats, 2)]


class _ThroughCore(_ThroughSwitch[SwitchBench]):
    @property
    def auth_modes(self) -> Sequence[bool]:
        return (False, True) if _all_have(self.bench, _AUTH_TAGS) else (False,)

    def withhold_credits(self, withholds: bool) -> None:
        self.bench.withhold_credits(self.bench.agents, 0b1111 * withholds)

    async def open(self, auth: bool) -> tuple[list[Path], Limits]:
        bench = self.bench
        for config in (agent.config for agent in bench.agents):
            config.interface = replace(config.interface, authenticating=auth, encrypted=True)
        await bench.reset(_CROWDED, ports=self._ports)
        pairs = zip(bench.ingress, bench.egress, strict=True)
        stations = [_UpliEnd(*agents, self._arrive) for agents in pairs]
        paths = await self._paths(lambda at: stations[at.station].send)
        return paths, Limits(bench.vcs, bench.max_beats, 4, _all_have(bench, POISON_SIGNALS))


class _ThroughLinks(_ThroughSwitch[LinkedSwitchBench]):
    @property
    def flits(self) -> Sequence[Unpacked]:
        return [found for sent in self.bench.sent.values() for found in sent]

    def withhold_credits(self, withholds: bool) -> None:
        for at in self.bench.switch_ports:
            self.bench.end(at).withholds_credits = withholds

    async def open(self, auth: bool) -> tuple[list[Path], Limits]:
        bench = self.bench
        await bench.reset(terms=[replace(_PARTNER, auth=auth)], ports=self._ports)
        for agent in bench.stations:
            agent.partner.on_unpaired = self._arrive
        paths = await self._paths(lambda at: bench.end(at).submit)
        return paths, Limits(bench.vcs, bench.max_beats, bench.partner(0).longest_response, True)


def fabrics_of(bench: AnyBench, *, bifurcated: bool) -> Sequence[Fabric[AnyBench]]:
    """A TL has one for each kind of device that it can serve. Only the first is bifurcated."""
    counts = bench.design.port_counts
    ports = next((count for count in counts if count > bifurcated), counts[0])
    if isinstance(bench, TlBench):
        devices = enumerate(map(Device, bench.design.tl.device))
        return [_ThroughTl(bench, counts[0] if n else ports, device) for n, device in devices]
    if isinstance(bench, SwitchBench):
        return [_ThroughCore(bench, ports)]
    return [_ThroughLinks(bench, ports)]
