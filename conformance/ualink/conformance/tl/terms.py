"""How a TL is set up for one reset, and what kind of link partner it meets."""

from dataclasses import dataclass, field, fields, is_dataclass
from enum import Enum
from typing import Any, Literal

from ualink.protocol.tl.models import BackOff, Grant, Packing


class Direction(Enum):
    """Of a Request. Its Response goes the other way."""

    OUTBOUND = "from UPLI to the link"
    INBOUND = "from the link to UPLI"


@dataclass(frozen=True)
class Terms:
    """The default is the description's first choices, and a partner that is generous and tidy."""

    device: Literal["accelerator", "switch"] | None = None
    auth: bool | None = None
    shared_data: bool | None = None
    compress_with_auth: bool = False
    """Asks the design to compress Responses although tags are on."""
    back_off: dict[str, int] = field(default_factory=dict)
    """Modes for the design's hook of that name."""
    strict: bool = False
    """For a design with the hook `set_strict`."""
    encrypted: bool = False
    """Tells the checkers that the traffic is ciphertext. The design is told nothing."""

    grant: Grant = field(default_factory=Grant)
    packing: Packing = field(default_factory=Packing)
    caps: BackOff = field(default_factory=BackOff)
    """The partner's own back-off."""
    gap_chance: float = 0.0
    """Of a cycle in which the partner sends nothing though it could."""
    stall_chance: float = 0.0
    """Of a cycle in which it is not ready for a word."""


def literal(value: Any) -> str:
    """Python that makes it anew, without the settings that are as they are by default."""
    if not is_dataclass(value) or isinstance(value, type):
        return repr(value)
    default = type(value)()
    changed = [f.name for f in fields(value) if getattr(value, f.name) != getattr(default, f.name)]
    settings = ", ".join(f"{name}={literal(getattr(value, name))}" for name in changed)
    return f"{type(value).__name__}({settings})"
