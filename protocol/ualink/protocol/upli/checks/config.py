"""The static facts that a passive check may use."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from ualink.protocol.errors import UsageError


class Place(Enum):
    """Where an interface lies on a transaction's way through the fabric (2.4)."""

    SOURCE = "between an Accelerator's Originator and its TL"
    SWITCH = "in a Switch"
    DESTINATION = "in front of an Accelerator's Completer"


@dataclass(frozen=True)
class InterfaceConfig:
    place: Place
    ports: int = 1
    name: str = ""
    """Tells one interface from another in messages."""
    accelerator_id: int | None = None
    """The ID of the Accelerator at a source or a destination, if it is known."""
    authenticating: bool = False
    min_reset_cycles: int = 1
    atomic_operands: Mapping[int, int] = field(default_factory=dict)
    """1 or 2 for each OpType. An Atomic of another OpType may be legal in either form."""
    four_state: bool = False
    """Whether X and Z would show, so that seeing none means something."""
    engine_id: int | None = None
    """The ID of our reduction engine, if there is one. Requests to it are then its commands."""

    encrypted: bool = False
    """Whether tags, ReqAddr[17:2], data and enables are ciphertext, which no rule reads."""

    def __post_init__(self) -> None:
        if self.ports not in (1, 2, 4):
            raise UsageError(f"a station has 1, 2 or 4 ports, not {self.ports}")
