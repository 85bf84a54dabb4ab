"""Each item as a row of JSON."""

from collections.abc import Iterator
from functools import singledispatch
from typing import Any

from ualink.pcap.analysis.items import (
    Broken,
    CycleSeen,
    DlFlitSeen,
    DlMessageSeen,
    Event,
    Item,
    Pair,
    TlFlitSeen,
    TlMessageSeen,
    TransferSeen,
)
from ualink.pcap.ciphertext import IN_TL_FIELDS, in_beat
from ualink.pcap.records import WAYS
from ualink.pcap.wire import UPLI_BYTES, upli_pins
from ualink.protocol.dl import Op
from ualink.protocol.findings import violation_row
from ualink.protocol.reduction.commands import Kind
from ualink.protocol.tl import LAYOUTS, FieldType, Half, ResponsePart
from ualink.protocol.tl.checks.control import split
from ualink.protocol.upli import Request, Side
from ualink.protocol.upli.encodings import BEAT_BYTES, command_name, status_name
from ualink.protocol.upli.signals import CHANNELS

Row = dict[str, Any]


def row_of(item: Item) -> Row:
    record, own = item.record, _own(item)
    place = {"record": record.number, "time_ps": record.time_ps, "cycle": record.cycle}
    place_on_tap = {"tap": record.tap.name, "dir": WAYS[item.way]}
    return {"type": own["type"]} | place | place_on_tap | own


@singledispatch
def _own(item: Item) -> Row:
    raise NotImplementedError(type(item))


@_own.register
def _transfer(seen: TransferSeen) -> Row:
    transfer, carrier = seen.transfer, seen.carrier
    row = _request(seen, transfer) if isinstance(transfer, Request) else _response(seen, transfer)
    if carrier:
        row |= {"flit": carrier.flit, "sector": carrier.sector, "ftype": int(carrier.ftype)}
        row["pool"] = bool(carrier.pool)
    row |= {name: getattr(transfer, name) for name in ("port", "vc", "tag")}
    row |= {"src": seen.src, "dst": transfer.dst}
    if seen.record.tap.auth:
        row["auth_tag"] = f"{transfer.auth_tag:#018x}"
    if seen.protection:
        row |= {"protection": seen.protection, "ciphertext": [*seen.ciphertext]}
    if seen.position:
        row |= zip(("master_key", "epoch", "count"), seen.position, strict=True)
    if seen.whole_beats is not None:
        row["cut_off"] = True
    if "beats" in row:
        row["beats"] = row.pop("beats")
    return row


def _beats(seen: TransferSeen) -> list[Row]:
    return [
        {
            "data": None if poisoned else data.to_bytes(BEAT_BYTES, "little").hex(),
            "poisoned": bool(poisoned),
        }
        for data, _, poisoned in seen.transfer.data[: seen.whole_beats]
    ]


def _request(seen: TransferSeen, request: Request) -> Row:
    row: Row = {"type": "request", "command": command_name(request.cmd), "cmd": int(request.cmd)}
    address = f"{request.addr:#x}"
    row |= {"addr": address} if seen.has_address else {"addr": None, "addr_low": address}
    row |= {"len": request.length}
    row |= {name: getattr(request, name) for name in ("num_beats", "asi", "attr", "metadata")}
    if command := seen.command:
        is_typed = command.kind is not Kind.MULTICAST_STORE
        row["command"] = str(command.kind)
        row["reduction"] = {
            "group": command.group,
            "offset": f"{command.offset:#x}",
            "type": command.element_type.name.lower() if is_typed else None,
            "operation": command.operation.name.lower() if is_typed else None,
        }
    # On a link, the enables follow the last beat.
    has_enables = seen.whole_beats is None or not seen.carrier
    row["beats"] = [
        beat | {"byte_enables": f"{payload.enables:#018x}" if has_enables else None}
        for beat, payload in zip(_beats(seen), request.data, strict=False)
    ]
    return row


def _response(seen: TransferSeen, part: ResponsePart) -> Row:
    row: Row = {"type": "read_response" if part.data else "write_response"}
    row |= {"status": int(part.status), "status_name": status_name(part.status)}
    row["request_record"] = seen.request and seen.request.record.number
    if part.data:
        last = len(part.data) - 1
        row["num_beats"] = last
        row["beats"] = [
            beat | {"offset": part.offset + at, "last": bool(part.last) and at == last}
            for at, beat in enumerate(_beats(seen))
        ]
    return row


@_own.register
def _pair(pair: Pair) -> Row:
    latency, unit = pair.latency or (None, None)
    return {
        "type": "pair",
        "state": pair.state,
        "latency": latency,
        "latency_unit": unit,
        "request": pair.request and row_of(pair.request),
        "responses": [row_of(each) for each in pair.responses],
    }


def control_fields(seen: TlFlitSeen) -> Iterator[tuple[int, FieldType, dict[str, int]]]:
    """Each with its lowest sector. NOPs are left out."""
    if seen.found and seen.found.halves[0] is Half.CONTROL:
        for sector, ftype, word in split(seen.flit.lower).fields:
            fields = LAYOUTS[FieldType(ftype)].fields
            yield sector, FieldType(ftype), {name: each.of(word) for name, each in fields.items()}


@_own.register
def _tl_flit(seen: TlFlitSeen) -> Row:
    flit = seen.flit
    row: Row = {
        "type": "tl_flit",
        "flit": seen.number,
        "halves": seen.found and [str(half) for half in seen.found.halves],
        "m0": int(flit.m0),
        "m1": int(flit.m1),
        "fields": [{"sector": sector} | values for sector, _, values in control_fields(seen)],
        "hex": bytes(flit).hex(),
    }
    if seen.record.tap.encrypted and seen.found:
        row["ciphertext"] = [
            f"sector {sector} {bits}"
            for sector, ftype, _ in control_fields(seen)
            for bits in IN_TL_FIELDS[ftype]
        ] + [
            f"{name} half"
            for name, half in zip(("lower", "upper"), seen.found.halves, strict=True)
            if half in (Half.DATA, Half.BYTE_ENABLES)
        ]
    return row


@_own.register
def _dl_flit(seen: DlFlitSeen) -> Row:
    row: Row = {"type": "dl_flit", "fate": seen.fate, "seq": seen.seq}
    if seen.flit:
        header = seen.flit.header
        row["op"] = Op(header.op).name.lower() if header.op <= max(Op) else header.op
        row["payload"] = header.payload
        row["ack_req"] = header.ack_req if header.is_command else None
        row["segments"] = seen.flit.segments.hex()
    return row | {"hex": seen.record.data.hex()}


def beats_of(seen: CycleSeen) -> dict[str, dict[str, int]]:
    """The signals of each channel that has a beat."""
    pins = dict(zip(Side, upli_pins(seen.record.data[:UPLI_BYTES]), strict=True))
    return {
        channel.name: {
            field.spec_name: field.of(pins[channel.sender] >> channel.lsb)
            for field in channel.layout.fields.values()
        }
        for channel in CHANNELS
        if channel.name in seen.beats
    }


@_own.register
def _cycle(seen: CycleSeen) -> Row:
    channels = {
        channel: {name: f"{value:#x}" for name, value in signals.items()}
        for channel, signals in beats_of(seen).items()
    }
    row: Row = {"type": "upli_cycle", "channels": channels}
    if seen.record.tap.encrypted:
        beats = beats_of(seen).items()
        row["ciphertext"] = [str(bits) for beat in beats for bits in in_beat(*beat)]
    return row


@_own.register
def _tl_message(seen: TlMessageSeen) -> Row:
    row: Row = {"type": "tl_message", "flit": seen.flit, "half": seen.half}
    row["message_type"] = seen.message_type
    if seen.shared_data is not None:
        row["shared_data_buffers"] = int(seen.shared_data)
    return row


@_own.register
def _dl_message(seen: DlMessageSeen) -> Row:
    message = seen.message
    return {
        "type": "dl_message",
        "kind": message.kind and str(message.kind),
        "word": f"{message.word:#010x}",
        "fields": message.fields,
        "data": [f"{dword:#010x}" for dword in message.data],
    }


@_own.register
def _event(event: Event) -> Row:
    return {"type": "event", "kind": event.kind, "text": event.text}


@_own.register
def _violation(broken: Broken) -> Row:
    return {"type": "violation"} | violation_row(broken.violation)
