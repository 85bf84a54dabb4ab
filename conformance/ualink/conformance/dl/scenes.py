"""Steps that several of the DL's cases share. They work on the first link of any role."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from ualink.binding import Role
from ualink.conformance.dl.probe import LinkProbe
from ualink.conformance.dl.tampering import Fate
from ualink.conformance.dl.terms import LinkTerms
from ualink.protocol.dl import Command, DlFlit, Header, Kind, Message, Op
from ualink.protocol.dl.checks.numbering import Origin
from ualink.protocol.dl.headers import after
from ualink.protocol.dl.messages import TL_CHANNEL, UART_CHANNEL

if TYPE_CHECKING:
    from ualink.conformance.dl.base import LinksBench
    from ualink.conformance.station.bench import StationBench

    Bench = LinksBench | StationBench
else:
    Bench = Any

DL_ROLES = Role.DL, Role.STATION, Role.SWITCH
LONGEST_WAIT = 30_000
"""In flit times. A timer that is longer, and that no hook can shorten, is not waited for."""


async def reset_bare(bench: Bench, *, connect: bool = True, **terms: Any) -> LinkProbe:
    await bench.reset(link=LinkTerms(bare=True, **terms), connect=connect)
    return bench.dl


async def shortened(bench: Bench, timer: str, flits: int) -> dict[str, int]:
    """The `timers` for a case that must see this one expire."""
    if bench.has_hook("set_timers"):
        return {timer: flits}
    is_short = 0 < getattr(bench.design.dl, timer) <= LONGEST_WAIT
    await bench.require(is_short, f"with no hook set_timers, dl.{timer} is too long to wait for")
    return {}


def channel_message(command: Command, target: int) -> Message:
    wanted, echo = target * (command != Command.PENDING), target * (command != Command.REQUEST)
    return Message.of(Kind.CHANNEL, command=command, target_state=wanted, response=echo)


def other_channel(channel: int) -> int:
    return TL_CHANNEL if channel == UART_CHANNEL else UART_CHANNEL


async def asks_to_leave(dl: LinkProbe, channel: int) -> None:
    since = len(dl.messages)
    await dl.hook("set_channel", channel, False)
    await dl.obeys(Kind.CHANNEL, since, target_state=channel)


async def until_online(dl: LinkProbe, *channels: int) -> None:
    """These and no others, as the partner sees it."""
    model = dl.partner.channels
    await dl.until(lambda: model.online == {*channels} and model.is_settled, "the negotiation")
    await dl.settle()


def payload_flits(dl: LinkProbe, since: int = 0) -> list[int]:
    """The numbers of the design's new ones, from that place in `sent` on."""
    return [found.seq for found in dl.sent[since:] if found.origin is Origin.NEW]


def replays_from(dl: LinkProbe, since: int = 0) -> set[int]:
    """The numbers with which the design has begun a replay, from that place in `sent` on."""
    return {
        found.seq
        for before, found in pairwise(dl.sent[max(since - 1, 0) :])
        if found.origin is Origin.REPLAYED and found.seq != after(before.seq)
    }


def requests_for(dl: LinkProbe, since: int = 0) -> set[int]:
    """The numbers in the design's Replay Requests, from that place in `sent` on."""
    headers = (found.flit.header for found in dl.sent[since:])
    return {header.ack_req for header in headers if header.op == Op.REPLAY_REQUEST}


def commanding(flit: DlFlit, op: Op, ack_req: int) -> DlFlit:
    return flit._replace(header=Header(op, flit.header.payload, flit.header.seq & 7, ack_req))


class HeldAcks:
    """While it stands, each of the partner's commands is an Ack of `seq`, unless it is forged."""

    def __init__(self, dl: LinkProbe) -> None:
        self._dl = dl
        self.seq = dl.checker.numbering.last_ack
        self._forgeries: list[Callable[[DlFlit], Fate]] = []
        dl.port.to_design = self.tamper

    @classmethod
    async def start(cls, dl: LinkProbe, outstanding: int = 0) -> "HeldAcks":
        """With so many payload flits unacknowledged, or as many as the design has room for."""
        await dl.flits(2)
        dl.port.to_design = lambda flit: commanding(flit, Op.ACK, dl.checker.numbering.last_ack)
        await dl.flits(3)
        held = cls(dl)
        for _ in range(outstanding):
            before = dl.checker.numbering.last_seq
            dl.partner.basics.ask(Kind.DEVICE_ID)
            await dl.within(lambda before=before: dl.checker.numbering.last_seq != before, 200)  # type: ignore[misc]
        await dl.flits(2)
        return held

    def tamper(self, flit: DlFlit) -> Fate:
        plain = commanding(flit, Op.ACK, self.seq) if flit.header.is_command else flit
        return self._forgeries.pop(0)(plain) if self._forgeries else plain

    def nth(self, place: int) -> int:
        """The number of an unacknowledged flit. The oldest is the first."""
        return after(self.seq, place)

    async def forge(self, *forgeries: Callable[[DlFlit], Fate]) -> None:
        """Of the partner's next flits, one each. Then wait for whatever replay follows."""
        dl = self._dl
        self._forgeries += forgeries
        await dl.until(lambda: not self._forgeries, "the forged flits to go")
        await dl.flits(dl.latency + 4)
        await dl.until(lambda: not dl.checker.numbering.is_replaying, "the replay to end")
        await dl.flits(dl.latency)

    async def fill_the_buffer(self) -> None:
        """Keep the design answering until it can send no more."""
        dl, idle = self._dl, 0
        while idle < 2 * dl.latency + 24:
            before = dl.checker.numbering.last_seq
            dl.partner.basics.ask(Kind.PORT_NUMBER)
            await dl.flits(1)
            idle = idle + 1 if dl.checker.numbering.last_seq == before else 0

    def release(self) -> None:
        self._dl.port.to_design = None


def asks_for(seq: int) -> Callable[[DlFlit], DlFlit]:
    return lambda flit: commanding(flit, Op.REPLAY_REQUEST, seq)


def acks(seq: int) -> Callable[[DlFlit], DlFlit]:
    return lambda flit: commanding(flit, Op.ACK, seq)


def unchanged(flit: DlFlit) -> DlFlit:
    return flit


class Scene:
    """Flits to put in the place of one of the partner's payload flits."""

    def __init__(self, dl: LinkProbe, flit: DlFlit) -> None:
        self._flit, self._dl = flit, dl
        self.seq = after(dl.checker.acks.rx.last_seq_calc)
        self._ack = dl.checker.numbering.last_ack

    def _header(self, seq: int, *, payload: bool, explicit: bool) -> Header:
        if explicit:
            return Header(Op.ORIGINAL, payload, seq)
        return Header(Op.ACK, payload, seq & 7, self._ack)

    def payload(self, offset: int = 0, *, explicit: bool = False) -> DlFlit:
        """That flit, with its number moved by so much."""
        header = self._header(after(self.seq, offset), payload=True, explicit=explicit)
        return self._flit._replace(header=header)

    def nop(self, offset: int, *, explicit: bool = False) -> DlFlit:
        """With -1 it is in sequence before that flit, and with 0 after it."""
        return DlFlit(self._header(after(self.seq, offset), payload=False, explicit=explicit))

    def pause(self, offset: int) -> list[DlFlit]:
        """Long enough for the design's Acks to show what it made of the flits before."""
        return [self.nop(offset)] * (self._dl.latency + 8)


async def staged(dl: LinkProbe, script: Callable[[Scene], Sequence[Fate]]) -> None:
    """The partner asks a question, and the script gives what the design gets for that flit."""
    port = dl.port

    def tamper(flit: DlFlit) -> Fate | list[Fate]:
        if not flit.header.payload:
            return flit
        port.to_design = None
        return [*script(Scene(dl, flit))]

    await dl.settle()
    await dl.until(lambda: not dl.partner.replay.unacknowledged, "the link to fall idle")
    port.to_design = tamper
    await dl.converse()
    await dl.settle()
