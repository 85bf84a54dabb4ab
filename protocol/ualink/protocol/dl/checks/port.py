"""Judges all that one port transmits, given what reached its pins."""

from ualink.protocol.dl.checks import bins
from ualink.protocol.dl.checks.acknowledging import Acks, ReplayRequests
from ualink.protocol.dl.checks.contents import Contents, Unpacked
from ualink.protocol.dl.checks.context import Allowances, Context, Start, Topic
from ualink.protocol.dl.checks.forms import check_header, check_nop
from ualink.protocol.dl.checks.liveness import Liveness
from ualink.protocol.dl.checks.numbering import Numbering, Origin
from ualink.protocol.dl.config import PortConfig
from ualink.protocol.dl.flits import CRC_AT, FLIT_BYTES, crc_that_fits, intact, with_crc_inverted
from ualink.protocol.dl.headers import Op
from ualink.protocol.dl.sequencing import Fate
from ualink.protocol.findings import Ledger
from ualink.protocol.phy import Indication
from ualink.protocol.wording import check_type

_OF_RECEIVING = Topic.UNPACKING, Topic.REPLAY, Topic.OTHER


class PortChecker:
    """In each flit time call `transmitted`, or `pass_time` if the RS kept the slot.

    It begins at reset, unless given a `start`. Without `two_way` it gets no `received`, and judges
    only what one direction can show. `config.replay_flits` need only be a lower bound.
    """

    def __init__(
        self,
        config: PortConfig | None = None,
        ledger: Ledger | None = None,
        allowances: Allowances | None = None,
        *,
        start: Start | None = None,
        two_way: bool = True,
        name: str = "",
    ) -> None:
        check_type(config, PortConfig | None, "config is a PortConfig, such as a DataLink's config")
        self.config, self.ledger = config or PortConfig(), ledger or Ledger()
        self.name = name
        self.cycle: int | None = None
        """For messages, if whoever feeds it has a clock."""
        self.context = Context(
            self.config, allowances or Allowances(), self.ledger, self._locate, two_way=two_way
        )
        self.liveness = Liveness(self.context, is_up=start is not None)
        self.reads_contents = True
        """False if payloads are left to someone who knows their carry-over."""
        self._has_good_crc = False
        self._begin(start)

    def _begin(self, start: Start | None) -> None:
        context = self.context
        self.numbering, self.acks = Numbering(context, start), Acks(context, start)
        self._requests = ReplayRequests(context, self.acks)
        self.contents = Contents(context, start)
        self._arrivals = 0

    def _locate(self) -> str:
        when = "" if self.cycle is None else f"cycle {self.cycle}"
        return ", ".join(filter(None, [when, self.name, f"flit time {self.context.now}"]))

    @property
    def owes(self) -> bool:
        """Whether any rule still waits for the port."""
        return bool(self.context.debts) or self._requests.is_in_a_set

    def received(self, arrival: bytes | Indication) -> Unpacked | None:
        """What the port must take from it, if anything."""
        context, order = self.context, self.config.order
        if arrival is Indication.CONTROL:
            self.liveness.control_received()
            return None
        flit = intact(order, arrival)
        self.liveness.flit_received(is_intact=flit is not None)
        if not self.liveness.is_sending:
            return None
        self._arrivals += 1
        acks, numbering = self.acks, self.numbering
        state = "" if self.ledger.bins is None else bins.state_of(acks.rx)
        if flit is None or not flit.header.is_defined:
            context.note("received", "a damaged flit", _OF_RECEIVING)
            acks.rx.damaged()
            acks.why_dropped = "damaged"
            self._arrived(None, state)
            return None
        header = flit.header
        if header.has_zero_field:
            acks.why_dropped = "dropped for a number of 0"
            return None
        if header.is_command:
            last_ack = numbering.last_ack
            numbering.command_received(header, self._arrivals)
            if numbering.last_ack != last_ack:
                self.liveness.ack_received()
        fate = acks.rx.intact(header)
        self._arrived(fate, state)
        acks.why_dropped = fate.value * (fate is not Fate.ACCEPTED)
        if fate is Fate.GAP or header.op in (Op.REPLAY, Op.REPLAY_REQUEST):
            context.note("received", f"{header}: {fate.value}", _OF_RECEIVING)
        if fate is not Fate.ACCEPTED:
            return None
        origin = Origin.NEW if header.payload else Origin.NOP
        found = Unpacked(flit, context.now, acks.rx.last_seq_calc, origin)
        if header.payload:
            acks.payload_accepted()
            self.contents.accepted(found)
        return found

    def _arrived(self, fate: Fate | None, state: str) -> None:
        self._requests.arrived(fate)
        if self.ledger.bins is not None:
            bins.count_received(self.ledger.bins, state, fate, self.numbering.is_replaying)

    def transmitted(
        self, octets: bytes | None, starts_group: bool | None = True
    ) -> Unpacked | None:
        """None for a slot that the port left empty.

        `starts_group` is of the FEC interleave. With None, the spacing of requests is not judged.
        """
        found = None
        if octets is None:
            if self.liveness.is_sending:
                self.liveness.stopped()
                self._begin(None)
        elif fail := self.context.check("DL.flit-size", len(octets) == FLIT_BYTES):
            fail(f"{FLIT_BYTES} bytes", f"{len(octets)}")
        else:
            self.liveness.flit_sent()
            if self._check_crc(octets):
                found = self._read(octets, starts_group)
        self.pass_time()
        return found

    def pass_time(self) -> None:
        context = self.context
        if context.two_way:
            self.liveness.pass_time(awaits_ack=bool(self.numbering.unacknowledged))
        if context.debts:
            context.collect()
        context.now += 1

    def finish(self) -> None:
        """At the end of a stream. What is not yet late is not owed."""
        self._requests.finish()

    def _check_crc(self, octets: bytes) -> bool:
        """Whether the flit is meant to be read."""
        order = self.config.order
        if intact(order, octets):
            self._has_good_crc = True
            self.context.held("DL.crc-valid")
        elif self._has_good_crc and order.is_intact(with_crc_inverted(octets)):
            self.liveness.contained()
            return False
        else:
            actual = octets[CRC_AT:].hex(" ")
            if variant := crc_that_fits(octets):
                actual += f", which would fit {variant}"
            self.context.fail("DL.crc-valid", f"the CRC {order.crc_of(octets).hex(' ')}", actual)
        return True

    def _read(self, octets: bytes, starts_group: bool | None) -> Unpacked | None:
        context, numbering = self.context, self.numbering
        flit = intact(self.config.order, octets) or self.config.order.decode(octets)
        header = flit.header
        if header.op in (Op.REPLAY, Op.REPLAY_REQUEST):
            context.note("sent", header, Topic if header.op == Op.REPLAY else _OF_RECEIVING)
        if not check_header(context, header, octets):
            return None
        self.liveness.header_sent(header)
        origin = numbering.observe(flit)
        if self.ledger.bins is not None:
            bins.count_sent(self.ledger.bins, origin, header, self.acks.rx)
        if header.op == Op.ACK and header.ack_req:
            self.acks.check(header.ack_req)
        self._requests.observe(header, starts_group)
        found = Unpacked(flit, context.now, numbering.seq, origin)
        if origin is Origin.NEW:
            if self.reads_contents:
                self.contents.sent(found)
            context.running += 1
        elif origin is Origin.NOP:
            # An Ack may take the port's latency to free the buffer.
            has_room = numbering.unacknowledged + context.latency < self.config.replay_flits
            context.running += has_room or not numbering.unacknowledged
            check_nop(context, flit)
        return found
