"""One of a design's links, with its judges, and what a case can do there."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from ualink.conformance.dl.agent import DlAgent
from ualink.conformance.dl.design_port import DesignPort
from ualink.conformance.dl.prompts import REQUEST_RULES, Prompts
from ualink.conformance.dl.tampering import GuardsCallbacks
from ualink.conformance.simulation.testbench import Testbench
from ualink.pcap.recording import record_of_event
from ualink.pcap.records import Tap
from ualink.protocol.dl import Command, Kind, Message, PortConfig
from ualink.protocol.dl.checks import DlScoreboard, PortChecker, Unpacked
from ualink.protocol.dl.checks.numbering import Origin
from ualink.protocol.dl.flits import FLIT_BYTES, crc_that_fits, intact
from ualink.protocol.dl.messages import RESET_NO_OPS, state_name
from ualink.protocol.dl.models import DataLink
from ualink.protocol.phy import Indication
from ualink.protocol.station.port import BarePort, LinkEvent
from ualink.protocol.tl import Flit


class LinkProbe(GuardsCallbacks):
    """Times are in flit times."""

    _callbacks = ("on_tl_flit",)

    def __init__(self, bench: Testbench, agent: DlAgent, number: int, name: str) -> None:
        self.agent, self.number = agent, number
        self.last_active = 0
        """The latest cycle in which the link was at work."""
        self._bench, self._name = bench, name
        self.tap: Tap | None = None
        """In the case's capture, if it has one."""

    def start(self, config: PortConfig, *, sees_tl: bool) -> None:
        bench = self._bench
        allowances = bench.design.dl.allowances
        self.checker = PortChecker(config, bench.verdict.of_design, allowances, name=self._name)
        self.board = DlScoreboard(self.checker)
        self._judge = self.board if sees_tl else self.checker
        self.on_tl_flit: Callable[[Flit, bool], object] = lambda flit, from_design: None
        """Each once, as it crosses the design's pins in a flit that counts."""
        self.sent: list[Unpacked] = []
        """Every flit that the design has sent since the reset."""
        self.messages: list[Message] = []
        """Those in them, each once."""
        self.uart_data: list[int] = []
        self.tl_flits_sent = self.flits_lost = 0
        self._first_flit = b""
        self.prompts: Prompts | None = None
        self.may_contain = not sees_tl
        """Whether the DL may have met corrupt data. What a real TL gives it is out of sight."""

    def on_event(self, event: LinkEvent) -> None:
        kind, content, starts_group = event
        if self.tap and (capture := self._bench.capture):
            capture.write(record_of_event(self.tap, event, *capture.now))
        checker, cycle = self.checker, self._bench.clocking.cycle
        checker.cycle, running, found = cycle, checker.context.running, None
        if kind == "fault":
            checker.liveness.fault()
        elif kind == "kept":
            checker.pass_time()
        elif kind == "received" and content is not None:
            found = self._judge.received(content)
            is_flit = content is not Indication.CONTROL
            self.flits_lost += is_flit and not intact(checker.config.order, content)
        elif content is None or isinstance(content, bytes):
            is_cut_off = checker.liveness.may_stop and len(content or b"") < FLIT_BYTES
            self._first_flit = self._first_flit or content or b""
            told = starts_group if self.has("tx", "group_start") else None
            if found := self._transmitted(None if is_cut_off else content, told):
                self.sent.append(found)
                self.messages += found.messages
                self.uart_data += found.uart_data
                if self.prompts:
                    for message in found.messages:
                        self.prompts.sent(message, found.time)
                self.tl_flits_sent += len(found.tl_flits)
        for flit in found.tl_flits if found else ():
            self.on_tl_flit(flit, kind == "sent")
        is_owed = any(
            running != checker.context.running or not d.needs_payload for d in checker.context.debts
        )
        is_mending = checker.acks.rx.replay or (found and found.origin is Origin.REPLAYED)
        is_mending = (is_mending or self._far_end_awaits_a_replay) and checker.liveness.is_sending
        if is_owed or is_mending or (found and found.messages):
            self.last_active = cycle

    def _transmitted(self, octets: bytes | None, starts_group: bool | None) -> Unpacked | None:
        liveness = self.checker.liveness
        has_cause, before = self.may_contain or liveness.may_stop, liveness.containments
        found = self._judge.transmitted(octets, starts_group)
        if liveness.containments > before and not has_cause:
            expected = "a good CRC, since nothing corrupt has reached the DL"
            self.checker.context.fail("DL.crc-valid", expected, "a complemented one")
        return found

    @property
    def _far_end_awaits_a_replay(self) -> bool:
        """While its requests are being lost, nothing shows at the design's pins."""
        far = self.agent.cable.ports[1]
        return isinstance(far, BarePort) and far.dl.is_up and far.dl.replay.rx.replay

    @property
    def has_bytes_reversed(self) -> bool:
        """Whether the design's first flit has a sound CRC only if each word is read backwards."""
        flit, size = self._first_flit, self.agent.config.wires.tx.word_bits // 8
        if len(flit) != FLIT_BYTES or crc_that_fits(flit):
            return False
        words = [flit[at : at + size][::-1] for at in range(0, FLIT_BYTES, size)]
        return bool(crc_that_fits(b"".join(words)))

    @property
    def port(self) -> DesignPort:
        return self.agent.port

    @property
    def partner(self) -> DataLink:
        return self.agent.partner.dl

    @property
    def now(self) -> int:
        return self.checker.context.now

    @property
    def latency(self) -> int:
        return self.checker.context.latency

    @property
    def is_sending(self) -> bool:
        return self.checker.liveness.is_sending

    def has(self, table: str, signal: str) -> bool:
        return signal in getattr(self.agent.config.wires, table).optional

    async def flits(self, count: int) -> None:
        await self._bench.cycles(count * self.port.period)

    async def within(self, condition: Callable[[], object], flits: int | None = None) -> bool:
        """Wait for the condition, by default for as long as firmware may take, and a round trip."""
        end = self.now + (flits or self.checker.context.allowances.patience + 2 * self.latency)
        if not condition():
            await self._bench.clocking.until(lambda: condition() or self.now >= end)
        return bool(condition())

    async def until(self, condition: Callable[[], object], what: str) -> None:
        """For what no rule bounds, or what a checker would have blamed on the design by now."""
        if not await self.within(condition, 4 * self.checker.context.allowances.patience):
            await self._bench.give_up(f"The case waited in vain for {what}.")

    async def hook(self, name: str, *arguments: object) -> Any:
        return await self._bench.call_hook(name, self.number, *arguments)

    async def counter(self, name: str) -> int | None:
        """From the hook `link_counters`, if that has it."""
        has_hook = self._bench.has_hook("link_counters")
        return dict(await self.hook("link_counters")).get(name) if has_hook else None

    # Messages.

    def say(self, *messages: Message) -> None:
        """The partner sends these as they are. Its own machines know nothing of them."""
        self._bench.misbehave()
        self.partner.messenger.dictated += messages

    def take_over(self, *kinds: Kind) -> None:
        """The partner's own machines hear no more of these. With none, they hear all again."""
        self._bench.misbehave()
        self.partner.messenger.intercept = lambda message: message.kind in kinds

    def heard(self, kind: Kind, since: int = 0, **fields: int) -> list[Message]:
        """Of `messages`, from that place on."""
        of_kind = [message for message in self.messages[since:] if message.kind is kind]
        if not fields:
            return of_kind
        return [message for message in of_kind if fields.items() <= message.fields.items()]

    async def hears(self, kind: Kind, since: int, **fields: int) -> Message:
        await self.until(lambda: self.heard(kind, since, **fields), f"a {kind} message")
        return self.heard(kind, since, **fields)[0]

    async def obeys(self, kind: Kind, since: int, **fields: int) -> Message:
        """The request that a hook has called for. The time runs only while the design can send."""
        context, what = self.checker.context, f"a {kind} request"
        if "target_state" in fields:
            what = f"a request for {state_name(fields['target_state'])}"
        if kind is not Kind.UART_RESET_REQUEST:
            fields |= {"command": Command.REQUEST} if kind is Kind.CHANNEL else {"ack": 0}
        end = context.running + context.allowances.patience + 2 * self.latency + RESET_NO_OPS
        await self.until(lambda: self.heard(kind, since, **fields) or context.running > end, what)
        found = self.heard(kind, since, **fields)
        self._bench.expect(REQUEST_RULES[kind], found, f"{what}, as management has ordered", "none")
        if not found:
            await self._bench.give_up(f"The case waited in vain for {what}.")
        return found[0]

    async def converse(self, times: int = 1, kinds: Iterable[Kind] = (Kind.DEVICE_ID,)) -> None:
        """The partner asks, and the design answers: a payload flit each way."""
        for kind in [*kinds] * times:
            since = len(self.messages)
            self.partner.basics.ask(kind)
            await self.hears(kind, since, ack=1)

    async def settle(self) -> None:
        """Until all that the partner has to say has reached the design, and nothing is owed."""
        messenger, replay = self.partner.messenger, self.partner.replay

        def is_said() -> bool:
            return not (messenger.dictated or messenger.is_in_mid_message or self.port.backlog)

        await self.flits(1)
        await self.until(is_said, "the partner to get a word in")
        last = replay.last_seq
        await self.until(lambda: not replay.is_outstanding(last), f"an Ack of flit {last}")
        await self.owes_nothing()

    async def owes_nothing(self) -> None:
        await self.until(lambda: not self.checker.owes, "what the design owes")

    def fail(self) -> None:
        """The RS reports a fault, and the partner stops, until the links' `bring_up`."""
        self.port.forces_fault = True
        self.agent.partner.take_down()

    def impair(self, **changes: Any) -> None:
        cable = self.agent.cable
        cable.impair(replace(cable.channels[0].impairments, **changes))
