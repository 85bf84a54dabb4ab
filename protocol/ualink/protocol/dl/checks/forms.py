"""The rules that one header, one segment or one message can break alone."""

from dataclasses import replace

from ualink.protocol.dl.checks.context import Context
from ualink.protocol.dl.flits import HALF_SEGMENT, NO_PAYLOAD, NO_SEGMENTS, SECTOR_BYTES, DlFlit
from ualink.protocol.dl.headers import ALT, MESSAGE_BITS, SEGMENT_HEADER, SLOTS, Header
from ualink.protocol.dl.messages import (
    CHANNELS,
    FULL_RATE,
    RESERVED,
    Command,
    Kind,
    Message,
    MessageClass,
)
from ualink.protocol.dl.segments import CARRY, SLOT1, Piece, places
from ualink.protocol.tl.config import Device

_RESERVED_BIT = SEGMENT_HEADER.mask("reserved")
_COMMANDS = frozenset(Command)


def _is_sound(header: Header) -> bool:
    return header.is_defined and not (header.reserved or header.has_zero_field)


def check_header(context: Context, header: Header, octets: bytes) -> bool:
    """Whether the flit can be numbered."""
    zero_rule = "DL.ackreq-nonzero" if header.is_command else "DL.seq-nonzero"
    for rule in "DL.hdr-op-defined", "DL.hdr-reserved-zero", zero_rule:
        context.held(rule)
    if _is_sound(header):
        return True
    order = context.config.order
    other = replace(order, header="big" if order.header == "little" else "little")
    actual = f"the header {header.word:#08x}"
    if _is_sound(other.decode(octets).header):
        actual += f', which is sound with the header order "{other.header}"'
    if not header.is_defined:
        context.fail("DL.hdr-op-defined", "op 0, 2 or 3, or 1 on a payload flit", actual)
    elif header.reserved:
        context.fail("DL.hdr-reserved-zero", "0 in the reserved bits", actual)
    else:
        context.fail(zero_rule, "a number from 1 to 511", actual)
    return header.is_defined and (header.is_command or bool(header.seq))


def check_nop(context: Context, flit: DlFlit) -> None:
    if fail := context.check("DL.nop-carries-nothing", flit.segments == NO_SEGMENTS):
        fail("five segment headers of 0", flit.segments.hex(" "))


def check_segment_headers(context: Context, carry_and_headers: tuple[int, bytes]) -> None:
    check, headers, laid_out = context.check, carry_and_headers[1], places(*carry_and_headers)
    with_slot1 = {place.segment for place in laid_out if place.use is SLOT1}
    for segment, header in enumerate(headers):
        if fail := check("DL.sh-reserved-zero", not header & _RESERVED_BIT):
            fail("bit 1 clear", f"SH{segment} = {header:#04x}")
        for slot, (present, bits) in enumerate(zip(SLOTS, MESSAGE_BITS, strict=True)):
            if not header & present and (
                fail := check("DL.sh-absent-msg-bits-zero", not header & bits.mask)
            ):
                fail(f"no message bits for the empty slot {slot}", f"SH{segment} = {header:#04x}")
        if header & SLOTS[1] and (fail := check("DL.pack-slot1-room", segment in with_slot1)):
            fail("no slot 1, since the segment is full", f"SH{segment} = {header:#04x}")
    for use, segment, _, span, _, _ in laid_out:
        if use is CARRY and span.stop - span.start == SECTOR_BYTES * (HALF_SEGMENT - 1):
            header = headers[segment]
            is_tested = header & ALT and header & sum(SLOTS)
            if is_tested and (fail := check("DL.pack-full-half-slot0", header & SLOTS[0])):
                fail("slot 0 after a full first half", f"SH{segment} = {header:#04x}")


def check_filler(context: Context, piece: Piece) -> None:
    if fail := context.check("DL.pack-zero-fill", NO_PAYLOAD.startswith(piece.octets)):
        at = next(at for at, octet in enumerate(piece.octets) if octet)
        sector = piece.sector + at // SECTOR_BYTES
        fail(f"0 in the unused sector {sector}", f"{piece.octets[at]:#04x} in its byte {at % 4}")


def check_message(context: Context, message: Message) -> None:
    check, kind, field = context.check, message.kind, message.field
    if fail := check("DL.msg-type-defined", kind):
        fail("a type from Table 6-3", f"{message}")
    if kind is None:
        return
    if fail := check("DL.msg-reserved-zero", not message.word & RESERVED[kind]):
        fail("0 in the reserved bits", f"{message.word & RESERVED[kind]:#010x} in {message}")
    rules = _field_rules(kind, message, context.config.device)
    if message.mclass == MessageClass.UART:
        rules = [("DL.uart-stream-id-zero", not field("stream"), "stream 0")]
    for rule, holds, expected in rules:
        if fail := check(rule, holds):
            fail(expected, f"{message}")


def _field_rules(kind: Kind, message: Message, device: Device) -> list[tuple[str, bool, str]]:
    field = message.field
    if kind is Kind.RATE and field("ack"):
        return [("DL.rate-ack-field-zero", not field("rate"), "0 as the Rate of a response")]
    if kind is Kind.RATE and device is Device.SWITCH:
        return [("DL.switch-fixed-rate", field("rate") == FULL_RATE, f"Rate {FULL_RATE}")]
    if kind is Kind.DEVICE_ID:
        own_type = int(device is Device.ACCELERATOR)
        expected = f"Type {own_type}, for {'an Accelerator' if own_type else 'a Switch'}"
        rules = [("DL.devid-type", field("type") == own_type, expected)]
        unset = "DL.devid-invalid-zero", not field("id"), "ID 0 when Valid is 0"
        return rules if field("valid") else [*rules, unset]
    if kind is Kind.PORT_NUMBER and not field("valid"):
        return [("DL.portnum-invalid-zero", not field("number"), "number 0 when Valid is 0")]
    if kind is not Kind.CHANNEL:
        return []
    command, target, response = field("command"), field("target_state"), field("response")
    rules = [
        ("DL.chan-command-defined", command in _COMMANDS, "the command 4, 6, 7 or 8"),
        ("DL.chan-id-defined", target & 7 in CHANNELS, "channel 0 or 4"),
    ]
    if command == Command.REQUEST:
        rules.append(("DL.chan-request-fields", not response, "Response 0 in a request"))
    elif command == Command.PENDING:
        rules[1] = "DL.chan-pending-fields", not target, "TargetState 0 with decision pending"
    return rules
