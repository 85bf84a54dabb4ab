"""The Transaction Layer (chapter 5): its flits, and the control fields in them."""

from ualink.protocol.tl.config import Device, StreamConfig
from ualink.protocol.tl.fields import Carrier
from ualink.protocol.tl.flits import Flit, Half
from ualink.protocol.tl.layouts import LAYOUTS, FieldType
from ualink.protocol.tl.transfers import ResponsePart

__all__ = [
    "LAYOUTS",
    "Carrier",
    "Device",
    "FieldType",
    "Flit",
    "Half",
    "ResponsePart",
    "StreamConfig",
]
