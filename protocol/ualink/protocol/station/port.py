"""One port: a DL on a PHY, with or without a TL above them."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from ualink.protocol.dl.checks import PortChecker
from ualink.protocol.dl.models import DataLink
from ualink.protocol.phy import Indication, LaneMode
from ualink.protocol.phy.models import PhyEnd, Signal
from ualink.protocol.tl import Flit
from ualink.protocol.tl.models import TransactionLayer


class PortCounters(NamedTuple):
    corrected_symbols: int
    uncorrectable_codewords: int
    crc_errors: int
    """With the flits that FEC lost."""
    replays: int
    replayed_flits: int
    payload_flits: int
    replay_stalls: int
    """Flit times in which no new payload could go, for a replay or a full buffer."""
    credit_stalls: int
    """Flit times in which the TL had traffic and ran out of credit."""
    link_downs: int


class LinkEvent(NamedTuple):
    """What crosses the pins between a DL and its RS."""

    kind: Literal["sent", "received", "kept", "fault"]
    """`kept` is a flit time that the RS did not offer."""
    content: bytes | Indication | None = None
    """None is a slot that the DL left empty."""
    starts_group: bool = False


class BarePort:
    """In each flit time a `Cable` calls `transmit` and `receive`."""

    def __init__(
        self, dl: DataLink, mode: LaneMode, *, exact: bool = False, checked: bool = False
    ) -> None:
        self.dl, self.mode, self.is_exact = dl, mode, exact
        self.phy = PhyEnd(mode, exact=exact)
        self.checker = PortChecker(dl.config) if checked else None
        self.sink: Callable[[Flit], None] = lambda flit: None
        """Is given each TL flit that arrives."""
        self.tamper: Callable[[bytes | Indication], bytes | Indication] | None = None
        """Sees all that the RS delivers, and returns what the DL and its checker get instead."""
        self.observer: Callable[[LinkEvent], None] | None = None
        self.time_ps = 0
        self._has_fault = False

    def transmit(self) -> Signal:
        dl, phy, checker, octets = self.dl, self.phy, self.checker, None
        self.time_ps += self.mode.flit_time_ps
        if is_offered := phy.offers_slot or self._has_fault:
            octets = dl.transmit(phy.starts_group)
            if checker:
                checker.transmitted(octets, phy.starts_group)
        else:
            dl.pass_time()
            if checker:
                checker.pass_time()
        if self.observer:
            self.observer(LinkEvent("sent" if is_offered else "kept", octets, phy.starts_group))
        return phy.transmit(octets)

    def receive(self, signal: Signal) -> None:
        arrivals, checker = self.phy.receive(signal), self.checker
        if self._has_fault != (self.phy.fault is not None):
            self._has_fault = not self._has_fault
            self.dl.set_fault(self._has_fault)
            if checker and self._has_fault:
                checker.liveness.fault()
            if self.observer and self._has_fault:
                self.observer(LinkEvent("fault"))
        for arrival in map(self.tamper, arrivals) if self.tamper else arrivals:
            if checker:
                checker.received(arrival)
            if self.observer:
                self.observer(LinkEvent("received", arrival))
            for flit in self.dl.receive(arrival):
                self.sink(flit)

    def take_down(self) -> None:
        """Management stops the DL. The partner notices, and both need `dl.enable`."""
        if self.checker:
            self.checker.liveness.may_stop = self.checker.liveness.is_sending
        self.dl.disable()


class Port(BarePort):
    """Of a station. Its TL is told when the link goes down, and when it comes up."""

    def __init__(
        self, tl: TransactionLayer, number: int, dl: DataLink, mode: LaneMode, **options: bool
    ) -> None:
        super().__init__(dl, mode, **options)
        self._tl, self.number = tl, number
        self.dl.source, self.sink = self._next_tl_flit, self._deliver
        self._was_up = self._tl_is_dry = False
        self._credit_stalls = 0

    @property
    def counters(self) -> PortCounters:
        fec, dl = self.phy.counters, self.dl.counters
        of_fec = fec.corrected_symbols, fec.uncorrectable_codewords
        of_dl = dl.crc_errors, dl.replays, dl.replayed_flits, dl.payload_flits, dl.stalls
        return PortCounters(*of_fec, *of_dl, self._credit_stalls, dl.link_downs)

    @property
    def has_auth(self) -> bool:
        return self._tl.ends[self.number].config.auth

    @property
    def is_encrypted(self) -> bool:
        return self._tl.ends[self.number].config.encrypted

    @property
    def is_dropping(self) -> bool:
        """Whether the TL is in Drop Mode for this port."""
        return self.number in self._tl.dropping

    @property
    def why_dropping(self) -> str:
        return self._tl.dropping.get(self.number, "")

    def drop(self) -> None:
        """Enter Drop Mode, as if the link had gone down."""
        self._tl.link_down(self.number)

    def recover(self) -> None:
        """Let the station's dropped ports start afresh when their links next come up."""
        self._tl.recover()

    def transmit(self) -> Signal:
        self._tl_is_dry = False
        signal = super().transmit()
        self._tell_tl()
        return signal

    def receive(self, signal: Signal) -> None:
        super().receive(signal)
        self._tell_tl()

    def take_down(self) -> None:
        super().take_down()
        self._tell_tl()

    def _next_tl_flit(self) -> Flit | None:
        flit = None if self._tl_is_dry else self._tl.transmit(self.number)
        if flit is None and not self._tl_is_dry:
            self._tl_is_dry = True
            self._credit_stalls += not self.is_dropping and self._tl.ends[self.number].unsent > 0
        return flit

    def _deliver(self, flit: Flit) -> None:
        self._tl.receive(self.number, flit)

    def _tell_tl(self) -> None:
        if self._was_up != self.dl.is_up:
            self._was_up = self.dl.is_up
            (self._tl.link_up if self._was_up else self._tl.link_down)(self.number)
