"""What no TL can send. It is refused when it is queued, and not when its turn comes."""

from collections.abc import Sequence

from ualink.protocol.errors import UsageError
from ualink.protocol.tl.config import StreamConfig
from ualink.protocol.tl.fields import Carrier, encode, response_forms, why_not_compressible
from ualink.protocol.tl.flits import AUTH_TAG_BITS, AUTH_TAG_SLOTS, SECTORS
from ualink.protocol.tl.layouts import CREQ, FIELD_SECTORS, LAYOUTS, UREQ, URSP
from ualink.protocol.tl.models.seating import footprint
from ualink.protocol.tl.transfers import Transfer
from ualink.protocol.upli.encodings import CARRIES_DATA, ISOLATE, LEGAL_COMMANDS
from ualink.protocol.upli.transactions import ANY, Request

_refuse_misfits_of_a_response = LAYOUTS[URSP].writer(
    ["status", "src", "dst", "tag", "vc", "offset"]
)


def refuse_transfer(transfer: Transfer, config: StreamConfig) -> None:
    beats, problem = len(transfer.data), ""
    if transfer.auth_tag >> (AUTH_TAG_BITS if config.auth else 0):
        problem = f"an AuthTag of {transfer.auth_tag:#x}" + " with auth off" * (not config.auth)
    elif not isinstance(transfer, Request):
        if beats != 1 and (transfer.offset or not transfer.last):
            problem = "an offset or a cleared Last, which only a single beat may have"
        elif not beats and transfer.status == ISOLATE:
            problem = "the status ISOLATE, which never crosses a link"
    elif transfer.cmd not in LEGAL_COMMANDS:
        problem = "a reserved command"
    elif transfer.tag == ANY:
        problem = "no tag; give it one with tag="
    elif beats != (transfer.num_beats + 1 if transfer.cmd & CARRIES_DATA else 0):
        problem = f"{beats} beats of data, which ReqCmd and ReqNumBeats do not call for"
    if problem:
        raise UsageError(f"{transfer} has {problem}")
    if isinstance(transfer, Request):
        encode(Carrier(UREQ, transfer))
    elif beats > 1:
        encode(Carrier(URSP, transfer))
    else:
        _refuse_misfits_of_a_response(transfer)


def refuse_control(carriers: Sequence[Carrier], config: StreamConfig) -> None:
    if config.auth and len(carriers) > AUTH_TAG_SLOTS:
        raise UsageError("with auth on, a Control Half-Flit has at most four fields with tags")
    taken = 0
    for carrier in carriers:
        transfer, ftype = carrier.transfer, carrier.ftype
        if isinstance(transfer, Request):
            fits = ftype == UREQ or (ftype == CREQ and not why_not_compressible(transfer))
        else:
            fits = ftype in response_forms(transfer)
        if not fits:
            raise UsageError(f"FTYPE {ftype} cannot carry {transfer}")
        starts = range(0, SECTORS, FIELD_SECTORS[ftype])
        if carrier.sector not in starts or taken & footprint(carrier):
            raise UsageError(f"FTYPE {ftype} in sector {carrier.sector} is misaligned or overlaps")
        taken |= footprint(carrier)
