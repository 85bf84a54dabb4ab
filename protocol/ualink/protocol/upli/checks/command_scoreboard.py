"""Judges what an Originator tells its device against what crossed its interface."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ualink.protocol.findings import Judge, Ledger
from ualink.protocol.upli.atomics import AtomicTable, enabled_lanes
from ualink.protocol.upli.checks.command_fields import declared_fields, fixed_fields
from ualink.protocol.upli.checks.events import (
    ControlError,
    Event,
    RequestBegan,
    RequestEnded,
    Reset,
    ResponseBeat,
)
from ualink.protocol.upli.encodings import (
    ATOMIC_R,
    ATOMICS,
    BEAT_BYTES,
    ISOLATE,
    MESSAGE,
    READ,
    REGION_BYTES,
    WRITE,
    WRITES,
    Status,
    command_name,
    status_name,
)
from ualink.protocol.upli.lanes import ALL_LANES, bits_of
from ualink.protocol.upli.signals import RdRspBeat
from ualink.protocol.upli.transactions import Request, Transaction

_PAIRING_RULE = "UPLI.rsp-any-order-accepted"
_FIELDS_RULE = "UPLI.req-fields-preserved"
_DATA_RULE = "UPLI.data-preserved"
_POISON_RULE = "UPLI.rdrsp-poison-only-for-corruption"


class Completion(NamedTuple):
    status: int
    data: bytes
    poisoned: bool


@dataclass(eq=False)
class DeviceCommand:
    """A read or write of any size and alignment, or the fields of any other single Request."""

    cmd: int
    dst: int
    addr: int
    size: int
    data: bytes = b""
    enables: int = 0
    vc: int = 0
    attr: int = 0
    metadata: int = 0
    asi: int = 0
    taken: bool = False
    """Whether the design has it yet."""
    pieces: list[Transaction] = field(default_factory=list)
    completion: Completion | None = None

    @property
    def regions(self) -> list[tuple[int, int]]:
        """Open commands must not share any, so that each Request has one owner."""
        last = self.addr + self.size - 1 if self.cmd in (READ, WRITE) else self.addr
        return [(self.dst, n) for n in range(self.addr // REGION_BYTES, last // REGION_BYTES + 1)]

    def may_send(self, request: Request) -> bool:
        return request.cmd in WRITES if self.cmd == WRITE else request.cmd == self.cmd

    def uses_beat(self, request: Request, offset: int) -> bool:
        """False for a beat that the Originator read beyond what the device asked for."""
        start = (request.addr // BEAT_BYTES + offset) * BEAT_BYTES
        return self.cmd != READ or self.addr - BEAT_BYTES < start < self.addr + self.size

    def __str__(self) -> str:
        return (
            f"the command {command_name(self.cmd)} {self.addr:#x}, {self.size} B, to ID {self.dst}"
        )


class CommandScoreboard:
    """`sees_all_poison` is for the Originator's own interface, with no TL in between."""

    def __init__(
        self,
        ledger: Ledger,
        atomics: AtomicTable | None,
        now: Callable[[], int],
        device_fields: Collection[str] = (),
        *,
        sees_all_poison: bool = False,
    ) -> None:
        self._atomics, self._device_fields = atomics or {}, device_fields
        self._sees_all_poison = sees_all_poison
        self._judge = Judge(ledger, lambda: f"cycle {now()}, the Originator's device side")
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.may_time_out = False
        """Set while Isolation Mode is possible, in which any command may end with CMPTO."""
        self.strays = False
        """Set while the Response beats are such as the design must discard."""
        self._knows_poison = self._sees_all_poison
        self.open: dict[DeviceCommand, None] = {}
        self._owners: dict[tuple[int, int], DeviceCommand] = {}
        self._failed: dict[tuple[int, int], DeviceCommand] = {}
        """By region. A command may end at its first error, with Requests still on their way."""
        self._by_tag: dict[tuple[int, int], Transaction] = {}
        self._errors: dict[Transaction, int] = {}
        self._corrupt: dict[Transaction, dict[int, str]] = {}
        """By offset, the rule that makes each corrupt beat reach the device as poison."""

    def issued(self, command: DeviceCommand) -> None:
        self.open[command] = None
        self._owners.update(dict.fromkeys(command.regions, command))

    def is_free(self, command: DeviceCommand) -> bool:
        return not any(region in self._owners for region in command.regions)

    def feed(self, events: Iterable[Event]) -> None:
        for event in events:
            if type(event) is RequestBegan:
                self._request_began(event.transaction)
            elif type(event) is RequestEnded:
                self._request_ended(event.transaction)
            elif type(event) is ResponseBeat and not self.strays:
                self._response_beat(event)
            elif type(event) is ControlError:
                self._knows_poison = False
            elif type(event) is Reset:
                self._start_afresh()

    def _owner_of(self, request: Request) -> DeviceCommand | None:
        region = request.dst, request.addr // REGION_BYTES
        return self._owners.get(region) or self._failed.get(region)

    def _request_began(self, transaction: Transaction) -> None:
        request = transaction.request
        self._by_tag[request.port, request.tag] = transaction
        owner = self._owner_of(request)
        if owner and owner.may_send(request):
            owner.pieces.append(transaction)
        else:
            rule = f"UPLI.{'read' if request.cmd == READ else 'write'}-lane-by-address"
            expected = "only Requests with the ReqCmd, address and destination of an open command"
            self._judge.fail(rule, expected, str(request), [owner] if owner else [*self.open][:4])

    def _request_ended(self, transaction: Transaction) -> None:
        request, command = transaction.request, self._owner_of(transaction.request)
        if command is None or transaction not in command.pieces:
            return
        check, history = self._judge.check, [command, transaction]
        fields = declared_fields(command, request, self._device_fields)
        if command.cmd not in (READ, WRITE):
            if fail := check(_FIELDS_RULE, len(command.pieces) == 1):
                fail(f"one Request for {command}", f"{len(command.pieces)}", history)
            fields += fixed_fields(command, request)
        for name, given, sent in fields:
            if fail := check(_FIELDS_RULE, given == sent):
                fail(f"{name} {given:#x}, as the device gave it", f"{sent:#x}", history)
        if request.cmd not in ATOMICS and not request.is_vendor_defined:
            return
        data = int.from_bytes(command.data, "little")
        for offset, beat in enumerate(request.data):
            enables = command.enables >> BEAT_BYTES * offset & ALL_LANES
            if request.cmd == MESSAGE:
                enables = beat.enables  # The text gives a message's enables no meaning.
            given = data >> 8 * BEAT_BYTES * offset & bits_of(enables)
            sent = beat.data & bits_of(beat.enables)
            intact = beat.poisoned or (given, enables) == (sent, beat.enables)
            if fail := check(_DATA_RULE, intact):
                expected = f"beat {offset} as the device gave it: {given:#x}, enables {enables:#x}"
                fail(expected, f"{sent:#x}, enables {beat.enables:#x}", history)

    def _response_beat(self, event: ResponseBeat) -> None:
        beat = event.beat
        transaction = self._by_tag.get((beat.port, beat.tag))
        if transaction is None or (beat.status == ISOLATE and not isinstance(beat, RdRspBeat)):
            return
        if beat.status:
            self._errors[transaction] = beat.status
        if isinstance(beat, RdRspBeat) and (beat.poisoned or event.damaged):
            rule = "RAS.poison-reaches-consumer" if beat.poisoned else "RAS.payload-protected"
            self._corrupt.setdefault(transaction, {})[beat.offset] = rule

    def completed_nothing(self, status: int) -> None:
        actual = f"{status_name(status)} for one that it was not given since the reset"
        self._judge.fail("CONN.reset-abandons-transactions", "only the ends of commands", actual)

    def completed(self, command: DeviceCommand, completion: Completion) -> None:
        history = [command, *command.pieces[-5:]]
        if command not in self.open:
            rule = "RAS.isolation-discards-responses" if self.may_time_out else _PAIRING_RULE
            self._judge.fail(rule, f"one completion of {command}", "a second one", history)
            return
        del self.open[command]
        command.completion = completion
        for region in command.regions:
            del self._owners[region]
        clean = self._knows_poison and not any(piece in self._corrupt for piece in command.pieces)
        # The data of a good read has its own check.
        judged = clean and (completion.status or command.cmd not in (READ, ATOMIC_R))
        if judged and (fail := self._judge.check(_POISON_RULE, not completion.poisoned)):
            actual = f"poison, with {status_name(completion.status)}"
            fail(f"no poison for {command}, of which no beat was corrupt", actual, history)
        if completion.status:
            self._failed.update(dict.fromkeys(command.regions, command))
            if self.may_time_out:
                return
        errors = {self._errors[piece] for piece in command.pieces if piece in self._errors}
        answered = command.pieces and all(piece.response for piece in command.pieces)
        if completion.status not in (errors or {Status.OKAY}):
            expected = " or ".join(map(status_name, sorted(errors or {0})))
            expected += f" for {command}, as its Responses said"
            self._judge.fail(_PAIRING_RULE, expected, status_name(completion.status), history)
        elif not errors and not answered:
            expected = f"the end of {command} only after all of its Responses"
            self._judge.fail(_PAIRING_RULE, expected, "OKAY before them", history)
        elif not errors:
            self._check_data(command, completion, history)

    def _check_data(
        self, command: DeviceCommand, completion: Completion, history: list[object]
    ) -> None:
        check = self._judge.check
        # Only here, since poison may end a burst that a fault has cut short.
        marked = any(beat.poisoned for piece in command.pieces for beat in piece.request.data)
        if command.data and (fail := check(_DATA_RULE, not marked)):
            fail(f"the good data of {command}, which ended with OKAY", "OrigDataError", history)
        if command.cmd == WRITE:
            self._compare("UPLI.write-lane-by-address", command, command.data, history)
        gets_beats = completion.data and command.pieces[0].request.is_vendor_defined
        if command.cmd not in (READ, ATOMIC_R) and not gets_beats:
            return
        corrupt = [
            (rule, piece.request, offset)
            for piece in command.pieces
            for offset, rule in self._corrupt.get(piece, {}).items()
        ]
        for rule, request, offset in corrupt:
            if command.uses_beat(request, offset) and (fail := check(rule, completion.poisoned)):
                expected = f"poison for the device, since beat {offset} for {request} was corrupt"
                fail(expected, "it was delivered as good data", history)
                return
        if completion.poisoned:
            if not corrupt:
                expected = f"good data for {command}, as it came"
                actual = "the device was given poison"
                self._judge.fail("UPLI.read-lane-by-address", expected, actual, history)
        elif command.cmd == READ:
            self._compare("UPLI.read-lane-by-address", command, completion.data, history)
        elif gets_beats:
            response = command.pieces[0].response
            came = response.bytes_at(0, REGION_BYTES) if response else b""
            if fail := check("UPLI.read-lane-by-address", completion.data.startswith(came)):
                fail(f"the beats as they came: {came.hex()}", completion.data.hex(), history)
        elif operation := self._atomics.get(command.pieces[0].request.op_type):
            request, response = command.pieces[0].request, command.pieces[0].response
            assert response
            old = response.data[0].data & bits_of(enabled_lanes(request, operation.operands))
            given = int.from_bytes(completion.data, "little")
            if fail := check("UPLI.read-lane-by-address", given == old):
                expected = f"the enabled elements alone: {old:#x}"
                fail(expected, f"the device was given {given:#x}", history)

    def _compare(
        self, rule: str, command: DeviceCommand, device_side: bytes, history: list[object]
    ) -> None:
        on_wire = _bytes_moved(command.pieces)
        for addr, byte in enumerate(device_side.ljust(command.size, b"\0"), command.addr):
            if on_wire.pop(addr, None) != byte:
                wire = _bytes_moved(command.pieces).get(addr)
                seen = "no Request covered it" if wire is None else f"its lane held {wire:#04x}"
                actual = f"at {addr:#x} the device has {byte:#04x}, and {seen}"
                self._judge.fail(rule, "the same bytes on both sides", actual, history)
                return
        # To read more than was asked for does no harm, unless the design says that it never does.
        harmless = command.cmd == READ and "read-enables" not in self._device_fields
        if fail := self._judge.check(rule, harmless or not on_wire):
            done = "read" if command.cmd == READ else "written"
            fail(f"no byte outside {command}", f"{min(on_wire):#x} was {done}", history)

    def time_is_up(self) -> None:
        """Enter the oldest command that waits for nothing but the design as a violation."""
        for command in self.open:
            if all(piece.response for piece in command.pieces):
                moved = len(_bytes_moved(command.pieces))
                sent = command.pieces and (
                    command.cmd not in (READ, WRITE) or moved >= command.size
                )
                history = [command, *command.pieces[-5:]]
                if sent:
                    expected = f"the end of {command}, whose Responses have all arrived"
                    self._judge.fail(
                        _PAIRING_RULE, expected, "the device has no completion", history
                    )
                else:
                    expected = f"Requests for {command}, paid for with the credits granted"
                    actual = "the Completer still waits for a Request"
                    self._judge.fail("UPLI.credit-either-kind-usable", expected, actual, history)
                return


def _bytes_moved(pieces: Iterable[Transaction]) -> dict[int, int]:
    moved = {}
    for piece in pieces:
        request = piece.request
        if request.cmd == READ:
            data = piece.response.data if piece.response else []
            beats = zip((beat.data for beat in data), request.lanes_selected(), strict=False)
        else:
            beats = zip(
                (b.data for b in request.data), (b.enables for b in request.data), strict=True
            )
        for offset, (bits, lanes) in enumerate(beats, request.addr // BEAT_BYTES):
            for lane, byte in enumerate(bits.to_bytes(BEAT_BYTES, "little")):
                if lanes >> lane & 1:
                    moved[offset * BEAT_BYTES + lane] = byte
    return moved
