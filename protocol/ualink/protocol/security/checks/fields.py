"""A transaction's fields by the specification's names, for comparing two of them."""

from ualink.protocol.security.terms import ENCRYPTED_ADDRESS
from ualink.protocol.tl.transfers import Transfer
from ualink.protocol.upli.encodings import WRITE
from ualink.protocol.upli.lanes import ALL_BITS, bits_of
from ualink.protocol.upli.transactions import Request

Fields = dict[str, int]
SPELT = {"addr": "ReqAddr[17:2]", "tag": "the tag", "enables": "OrigDataByteEn", "data": "data"}
SPELT["asi"] = "ReqASI"


def encryption_rule(transfer: Transfer, field: str) -> str:
    """The one that says whether this field is encrypted."""
    if field in ("data", "enables"):
        return "SEC.data-encrypted" if field == "data" else "SEC.byte-enables-encrypted"
    return f"SEC.{'req' if isinstance(transfer, Request) else 'rsp'}-encrypted-fields"


def clear_fields(transfer: Transfer) -> Fields:
    """What no reading encrypts. So ReqASI is not among them."""
    fields = {"source ID": transfer.src, "destination ID": transfer.dst}
    fields |= {"beats": len(transfer.data)}
    fields["poisoned beats"] = sum(b.poisoned << at for at, b in enumerate(transfer.data))
    if not isinstance(transfer, Request):
        return fields | {
            "status": transfer.status,
            "Offset": transfer.offset,
            "Last": transfer.last,
        }
    return fields | {
        "ReqCmd": transfer.cmd,
        "ReqAddr[56:18]": (transfer.addr & ~ENCRYPTED_ADDRESS) >> 18,
        "ReqAddr[1:0]": transfer.addr & 3,
        "ReqLen": transfer.length,
        "ReqNumBeats": transfer.num_beats,
        "ReqAttr": transfer.attr,
        "ReqMetaData": transfer.metadata,
    }


def plain_fields(transfer: Transfer) -> Fields:
    """All that a receiver acts on. Poisoned data and a Write's disabled lanes mean nothing."""
    fields = clear_fields(transfer) | {"tag": transfer.tag}
    if isinstance(transfer, Request):
        fields |= {"ReqAddr": transfer.addr, "ReqASI": transfer.asi}
    is_write = isinstance(transfer, Request) and transfer.cmd == WRITE
    for at, (data, enables, poisoned) in enumerate(transfer.data):
        fields[f"byte enables of beat {at}"] = enables
        matters = 0 if poisoned else bits_of(enables) if is_write else ALL_BITS
        fields[f"data of beat {at}"] = data & matters
    return fields


def first_difference(expected: Fields, actual: Fields) -> tuple[str, str] | None:
    for name, value in expected.items():
        if (other := actual.get(name, 0)) != value:
            if value.bit_length() > 64 or other.bit_length() > 64:
                lane = (((value ^ other) & -(value ^ other)).bit_length() - 1) // 8
                name, value, other = (
                    f"lane {lane} in the {name}:",
                    value >> 8 * lane & 0xFF,
                    other >> 8 * lane & 0xFF,
                )
            return f"{name} {value:#x}", f"{name} {other:#x}"
    return None
