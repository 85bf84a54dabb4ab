"""The bench for a whole Switch. A Python Accelerator stands at the far end of every link."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from pyuvm import ConfigDB, uvm_component, uvm_sequencer

from ualink.conformance.dl.base import LinksBench
from ualink.conformance.dl.probe import LinkProbe
from ualink.conformance.simulation.job import Job
from ualink.conformance.station.agent import StationAgent
from ualink.conformance.switch.routing import Flow, Routing
from ualink.conformance.tl.grants import NOTHING_PAYABLE, payable
from ualink.conformance.tl.partner import Partner
from ualink.conformance.tl.partner_agent import PartnerConfig
from ualink.conformance.tl.terms import Terms
from ualink.conformance.upli.bench import PLAIN
from ualink.conformance.upli.traffic import RandomDevice
from ualink.pcap.records import Layer, Tap
from ualink.protocol import UsageError
from ualink.protocol.findings import Ledger
from ualink.protocol.switch import SwitchPort
from ualink.protocol.switch.linked import Crossing, LinkedSwitchScoreboard
from ualink.protocol.tl import Device, Flit
from ualink.protocol.tl.checks import Unpacked
from ualink.protocol.tl.models import LinkEnd
from ualink.protocol.upli import Request, Response, Transaction
from ualink.protocol.upli.encodings import READ, REGION_BYTES, VIRTUAL_CHANNELS, WRITES
from ualink.protocol.upli.models import Behaviour


class LinkedSwitchBench(Routing, LinksBench):
    scoreboard: LinkedSwitchScoreboard

    def __init__(self, dut: Any, job: Job, test: uvm_component) -> None:
        super().__init__(dut, job, test)
        self.answer = self.device = RandomDevice(Random())
        self.arrivals = []
        self._terms: Sequence[Terms] = [Terms()]
        self._behaviour = PLAIN
        self.stations: list[StationAgent] = []
        """The Accelerators on the links of each of the Switch's stations."""
        for station in range(job.design.stations):
            config = PartnerConfig(self.clocking, device=self._answer)
            ConfigDB().set(test, f"station{station}", "config", config)
            self.stations.append(StationAgent(f"station{station}", test))
        self._moved_at = 0

    @property
    def id_count(self) -> int:
        return min(self.design.table_entries, self.design.tl.accelerators)

    def partner(self, station: int) -> Partner:
        return self.stations[station].partner

    def end(self, at: SwitchPort) -> LinkEnd:
        """The TL of the Accelerator there."""
        return self.partner(at.station).ends[at.port]

    def probe(self, at: SwitchPort) -> LinkProbe:
        return self.links.probes[at.station * self.most_ports + at.port]

    def _sequencer(self, station: int) -> uvm_sequencer:
        return self.stations[station].sequencer

    # Reset.

    async def reset(
        self, behaviour: Behaviour = PLAIN, *, terms: Sequence[Terms] = (), **options: Any
    ) -> None:
        """The stations' Accelerators take their credits and packing from `terms`, in rotation.

        The first says whether all links carry AuthTags, and ciphertext.
        """
        self._behaviour, self._terms = behaviour, terms or [Terms()]
        if self._auth not in self.design.tl.auth:
            raise UsageError(f"the description's tl.auth does not include {self._auth!r}")
        await super().reset(**options)

    @property
    def _auth(self) -> bool:
        wanted = self._terms[0].auth
        return self.design.tl.auth[0] if wanted is None else wanted

    def tap(self, layer: Layer, name: str) -> Tap:
        return replace(
            super().tap(layer, name), auth=self._auth, encrypted=self._terms[0].encrypted
        )

    def _in_reset_now(self, random: Random) -> None:
        design, auth, encrypted = self.design, self._auth, self._terms[0].encrypted
        sent, received = design.tl.streams(Device.SWITCH, auth)
        streams = replace(sent, encrypted=encrypted), replace(received, encrypted=encrypted)
        if self.has_hook("configure_tl"):
            self.hooks.configure_tl(
                device=Device.SWITCH.value,
                auth=auth,
                shared_data=any(design.tl.shared_data[:1]),
                compress_with_auth=False,
            )
        self.device.random.seed(random.getrandbits(32))
        self.device.auth_tags = auth
        self.vcs, self.max_beats = range(VIRTUAL_CHANNELS), 4
        self.sent: dict[SwitchPort, list[Unpacked]] = {at: [] for at in self.switch_ports}
        """Each TL flit with a field in it that the Switch has sent there since the reset."""
        for station, agent in enumerate(self.stations):
            terms = self._terms[station % len(self._terms)]
            config, ports = agent.config, self.ports[station]
            config.sent, config.received = streams
            config.grant, config.packing, config.back_off = terms.grant, terms.packing, terms.caps
            config.ports, config.seed = ports, random.getrandbits(32)
            config.behaviour = self._behaviour
            agent.driver.restart()
            probes = [self.probe(SwitchPort(station, port)) for port in range(ports)]
            agent.stand_on(probes if self._has_python_accelerator(station) else [])
        ledgers = {at: self._ledger_of(at) for at in self.switch_ports}
        self.scoreboard = LinkedSwitchScoreboard(
            self._switch_ledger(), self.ports, design.table_entries, ledgers, streams
        )
        for at in () if self.links.terms.bare else self.switch_ports:
            self._watch(at)

    def _has_python_accelerator(self, station: int) -> bool:
        return not self.links.terms.bare

    def _ledger_of(self, at: SwitchPort) -> Ledger:
        return self.verdict.of_stimulus

    def _switch_ledger(self) -> Ledger:
        return self.verdict.of_design

    def _watch(self, at: SwitchPort) -> None:
        self.probe(at).on_tl_flit = partial(self._observe, at)

    def _observe(self, at: SwitchPort, flit: Flit, from_switch: bool) -> Crossing:
        self.scoreboard.cycle = self.clocking.cycle
        sender = Device.SWITCH if from_switch else Device.ACCELERATOR
        crossing = self.scoreboard.observe(at, sender, flit)
        if crossing.found.carriers or crossing.found.payload:
            self._moved_at = self.clocking.cycle
            self.sent[at] += [crossing.found] * bool(from_switch and crossing.found.carriers)
        return crossing

    async def _after_reset(self, random: Random) -> None:
        if not self.links.terms.bare:
            await self._open_routes(random)

    async def _connect_above(self) -> None:
        streams = [link.streams for link in self.scoreboard.links.values()]
        await self.until(lambda: not any(s.releasing for both in streams for s in both.values()))
        limits = payable([both[Device.SWITCH] for both in streams], self.vcs)
        await self.require(limits.request_beats, NOTHING_PAYABLE)
        self.vcs, self.max_beats, longest_response = limits
        for agent in self.stations:
            agent.partner.longest_response = longest_response

    # Stimulus.

    def respond(self, station: int, response: Response) -> None:
        self.partner(station).respond(response)

    async def complete(self, flows: Iterable[Flow]) -> list[Transaction]:
        transactions = await self.send(flows)
        await self.drain()
        return transactions

    async def start_traffic(self, count: int, random: Random) -> None:
        """Half of the reads and writes are of whole beats, so that they may be compressed."""
        flows = self.random_flows(count, random)
        for place, (at, to, request) in enumerate(flows):
            if request.cmd in (READ, *WRITES) and random.random() < 0.5:
                full = self.generator(random).write_full(request.addr & -REGION_BYTES)
                whole = Request.read(full.addr, full.size) if request.cmd == READ else full
                flows[place] = at, to, replace(whole, vc=request.vc)
        await self.send(flows)

    async def drain_with_losses(self) -> None:
        """As `drain`, where denied routes or failed links leave Requests unanswered."""
        await self.quiet()
        for agent in self.stations:
            agent.partner.abandon()
        await self.drain()

    def fail_link(self, at: SwitchPort) -> None:
        self.scoreboard.link_fails(at)
        self.stations[at.station].fail_link(at.port)

    def _ends_of(self, at: SwitchPort) -> list[LinkProbe]:
        """Those that are the design's."""
        return [self.probe(at)]

    async def recover_link(self, at: SwitchPort) -> None:
        """As management would, after `fail_link`."""
        await self.links.are_down(self._ends_of(at))
        await self.call_hook("recover")
        self.scoreboard.restart(at)
        await self.links.bring_up(self._ends_of(at))
        await self._connect_above()

    # Waiting.

    def _is_busy(self) -> bool:
        is_in_an_accelerator = any(agent.partner.is_busy for agent in self.stations)
        return is_in_an_accelerator or not self.scoreboard.is_settled

    def _last_active(self) -> int:
        return max(super()._last_active(), self._moved_at)

    def _time_is_up(self) -> None:
        self.scoreboard.cycle = self.clocking.cycle
        self.scoreboard.time_is_up()
