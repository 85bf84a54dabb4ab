"""Models of the two sides of a UPLI interface, and of the memory behind a Completer."""

from ualink.protocol.upli.models.behaviour import Behaviour
from ualink.protocol.upli.models.completer import Completer
from ualink.protocol.upli.models.memory import Memory, MemoryDevice
from ualink.protocol.upli.models.originator import Originator

__all__ = ["Behaviour", "Completer", "Memory", "MemoryDevice", "Originator"]
