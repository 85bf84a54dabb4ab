"""Pairs Requests with their Responses, and notices what is out of the ordinary in them."""

from ualink.pcap.analysis.items import Event, Item, Pair, TransferSeen
from ualink.pcap.records import Record
from ualink.protocol.tl import ResponsePart
from ualink.protocol.upli import Request
from ualink.protocol.upli.encodings import ISOLATE, command_name, status_name

MAX_OPEN = 1 << 15
"""On one tap. Beyond it, the oldest Request is given up as unanswered."""
_SPELT = {"addr[17:2]": "ReqAddr[17:2]", "asi": "ReqASI", "byte_enables": "byte enables"}


def _key_of_request_for(response: TransferSeen) -> tuple[int, int, int, int]:
    part = response.transfer
    return 1 - response.way, part.port, part.dst, part.tag


class Pairs:
    def __init__(self, out: list[Item]) -> None:
        self._out = out
        self.open: dict[tuple[int, int, int, int], Pair] = {}
        """By the Request's direction, port, source and tag."""
        self.is_two_way = True

    def request(self, seen: TransferSeen) -> None:
        request = seen.transfer
        key = seen.way, request.port, request.src, request.tag
        if key in self.open or len(self.open) == MAX_OPEN:
            self._out.append(self.open.pop(key if key in self.open else next(iter(self.open))))
        self.open[key] = Pair(seen.record, seen.way, seen, [])

    def request_for(self, seen: TransferSeen) -> TransferSeen | None:
        """Of a Response that has only begun."""
        pair = self.open.get(_key_of_request_for(seen))
        return pair.request if pair else None

    def response(self, seen: TransferSeen, ended: Record) -> None:
        part = seen.transfer
        assert isinstance(part, ResponsePart)
        if part.status == ISOLATE and not part.data:
            return
        key = _key_of_request_for(seen)
        pair = self.open.get(key) or Pair(seen.record, 1 - seen.way, None, [])
        seen.request = pair.request
        pair.responses.append(seen)
        if part.last or len(pair.responses) == 4 or not pair.request:
            self.open.pop(key, None)
            pair.answered = ended
            self._out.append(pair)

    def show(self, seen: TransferSeen) -> None:
        """It is whole, or as whole as it will be."""
        transfer, out = seen.transfer, self._out
        out.append(seen)
        if transfer.poisoned:
            out.append(Event(seen.record, seen.way, "poison", describe(seen)))
        if not isinstance(transfer, Request) and transfer.status and transfer.last:
            tag = f", tag {transfer.tag:#05x}" + " (ciphertext)" * seen.is_ciphertext
            cause = f" for {describe(seen.request)}" if seen.request else tag
            out.append(
                Event(seen.record, seen.way, "error status", status_name(transfer.status) + cause)
            )

    def show_cut(self, seen: TransferSeen, whole_beats: int | None) -> None:
        """Its end is not in the capture, so a Response leaves its transaction open."""
        seen.whole_beats, part = whole_beats, seen.transfer
        pair = self.open.get(_key_of_request_for(seen))
        if pair and isinstance(part, ResponsePart) and part.data:
            seen.request = pair.request
            pair.responses.append(seen)
        self.show(seen)

    def give_up(self, *, at_a_gap: bool = False) -> None:
        for pair in self.open.values():
            pair.meets_a_gap = at_a_gap
        self._out += self.open.values()
        self.open.clear()

    def finish(self) -> None:
        """Its tap has ended, or pauses at a gap."""

    def note_the_oldest(self, end: Record) -> None:
        """At the end of a capture with both directions."""
        if (oldest := next(iter(self.open.values()), None)) and is_long(oldest.record, end, 4):
            assert oldest.request
            others = f", and so do {len(self.open) - 1} more" * (len(self.open) > 1)
            text = f"{describe(oldest.request)} stays open to the end{others}"
            self._out.append(Event(oldest.record, oldest.way, "unanswered", text))


_A_LONG_WAIT = {"ps": 1_000_000, "cycles": 1000, "records": 500}


def is_long(since: Record, until: Record, times: int = 1) -> bool:
    (start, unit), (end, _) = since.when, until.when
    return end - start >= times * _A_LONG_WAIT[unit]


def ciphertext_in(seen: TransferSeen) -> str:
    return ", ".join(_SPELT.get(name, name) for name in seen.ciphertext)


def describe(seen: TransferSeen) -> str:
    if seen.ciphertext:
        return f"{_described(seen)} [ciphertext: {ciphertext_in(seen)}]"
    return _described(seen) + " [not authenticated]" * (seen.protection == "decrypted")


def _described(seen: TransferSeen) -> str:
    """With question marks for address bits that are not known."""
    text = str(transfer := seen.transfer)
    if isinstance(transfer, Request) and (command := seen.command):
        return text.replace(command_name(transfer.cmd), f"{command} (extension)", 1)
    if isinstance(transfer, Request) and not seen.has_address:
        return text.replace(f" {transfer.addr:#x},", f" 0x???{transfer.addr:05x},", 1)
    return text
