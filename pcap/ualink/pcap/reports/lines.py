"""Each item as a line of text."""

from collections.abc import Iterable
from functools import lru_cache, singledispatch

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
from ualink.pcap.analysis.pairs import describe
from ualink.pcap.ciphertext import IN_TL_FIELDS, SealedBits, in_beat
from ualink.pcap.records import WAYS, Record, printable, span
from ualink.pcap.reports.rows import beats_of, control_fields
from ualink.protocol.dl import Kind, Op
from ualink.protocol.dl.messages import Command, state_name
from ualink.protocol.tl import LAYOUTS, FieldType, Half, ResponsePart
from ualink.protocol.tl.flits import MessageType
from ualink.protocol.upli.encodings import status_name

_OPS: dict[int, str] = {Op.ACK: "Ack", Op.REPLAY_REQUEST: "Replay Request"}
_NEGOTIATIONS: dict[int, str] = {each: each.name.title() for each in Command}
_MESSAGES: dict[int, str] = {
    MessageType.NOP: "NOP",
    MessageType.INITIAL_RELEASE_COMPLETE: "Initial Credit Release Complete",
}


def line_of(item: Item) -> str:
    return f"{_place_of(item.record)}{WAYS[item.way]}  {text_of.registry[type(item)](item)}"


@lru_cache(maxsize=16)  # A flit holds many items.
def _place_of(record: Record) -> str:
    tap = f"{printable(record.tap.name)} " * bool(record.tap.name)
    return f"{record.number:>7} {time_of(record):>14}  {tap}"


def time_of(record: Record) -> str:
    if record.time_ps is not None:
        return span(record.time_ps, "ps")
    return "" if record.cycle is None else f"cycle {record.cycle}"


@singledispatch
def text_of(item: Item) -> str:
    raise NotImplementedError(type(item))


@text_of.register
def _transfer(seen: TransferSeen) -> str:
    return describe(seen) + ", cut off" * (seen.whole_beats is not None)


@text_of.register
def _pair(pair: Pair) -> str:
    if pair.state == "not paired":
        return f"{describe(pair.request or pair.responses[0])} -> not paired"
    if not pair.request:
        return f"(no Request is known for it) -> {describe(pair.responses[0])}"
    if not pair.answered:
        beyond = " beyond a gap" + " or ciphertext" * pair.record.tap.encrypted
        return f"{describe(pair.request)} -> {pair.state}" + beyond * pair.meets_a_gap
    parts = [each.transfer for each in pair.responses if isinstance(each.transfer, ResponsePart)]
    status = status_name(max(part.status for part in parts))
    poison = ", poisoned" * any(part.poisoned for part in parts)
    after = f" after {span(*pair.latency)}" if pair.latency else ""
    return f"{describe(pair.request)} -> {status}{poison}{after}"


@text_of.register
def _tl_flit(seen: TlFlitSeen) -> str:
    if not seen.found:
        return f"TL flit {seen.number}: control cannot be told from data here"
    owners, halves = iter(seen.found.payload), []
    for half in seen.found.halves:
        is_payload = half in (Half.DATA, Half.POISON, Half.BYTE_ENABLES)
        owner = next(owners, None) if is_payload else None
        of = f" of tag {owner.carrier.transfer.tag:#05x}" if owner else ""
        is_sealed = seen.record.tap.encrypted and half in (Half.DATA, Half.BYTE_ENABLES)
        halves.append(half.replace("_", " ") + of + " [ciphertext]" * is_sealed)
    lines = [f"TL flit {seen.number}: {' | '.join(halves)}"]
    for sector, ftype, values in control_fields(seen):
        layout = LAYOUTS[ftype].fields
        shown = {
            layout[name].spec_name: value
            for name, value in values.items()
            if name != "ftype" and (value or ftype is not FieldType.FLOW_CONTROL)
        }
        text = _values(shown) + _marked(seen, IN_TL_FIELDS[ftype])
        lines.append(f"sector {sector}, {ftype.name.lower().replace('_', ' ')}: {text}")
    return f"\n{' ' * 28}".join(lines)


def _marked(item: Item, sealed: Iterable[SealedBits]) -> str:
    names = ", ".join(map(str, sealed)) if item.record.tap.encrypted else ""
    return names and f" [ciphertext: {names}]"


def _values(values: dict[str, int]) -> str:
    return " ".join(f"{k}={v:#x}" if v > 9 else f"{k}={v}" for k, v in values.items())


@text_of.register
def _dl_flit(seen: DlFlitSeen) -> str:
    if not seen.flit:
        return "DL flit, damaged"
    header = seen.flit.header
    parts = [f"DL {'payload' if header.payload else 'NOP'} flit {seen.seq or '?'}"]
    parts += ["replayed"] * (seen.fate == "replayed")
    parts += [f"{_OPS[header.op]} {header.ack_req}"] if header.is_command else []
    parts += [f"op {header.op}"] * (not header.is_defined)
    parts += [f"segment headers {seen.flit.segments.hex(' ')}"] * header.payload
    return ", ".join(parts)


@text_of.register
def _cycle(seen: CycleSeen) -> str:
    beats = [
        f"{channel}: {_values(signals)}{_marked(seen, in_beat(channel, signals))}"
        for channel, signals in beats_of(seen).items()
    ]
    return f"\n{' ' * 28}".join(beats) or "no beat"


@text_of.register
def _tl_message(seen: TlMessageSeen) -> str:
    name = _MESSAGES.get(seen.message_type, f"type {seen.message_type:#04x}")
    return f"TL message: {name}" + ", Shared Data Buffers" * bool(seen.shared_data)


@text_of.register
def _dl_message(seen: DlMessageSeen) -> str:
    message = seen.message
    if message.kind is Kind.CHANNEL and message.field("command") in _NEGOTIATIONS:
        step = _NEGOTIATIONS[message.field("command")]
        return f"DL message: {step}, {state_name(message.field('target_state'))}"
    return f"DL message: {message}"


@text_of.register
def _event(event: Event) -> str:
    return f"* {event.kind}: {event.text}"


@text_of.register
def _violation(broken: Broken) -> str:
    found = broken.violation
    verdict = "FAIL" if found.fails else "WARN"
    return f"{verdict} {found.rule}: expected {found.expected}; actual {found.actual}"
