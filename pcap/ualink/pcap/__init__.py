"""Captures of UALink: reading, writing, and Scapy layers.

Each name is imported on first use, so that the command line never loads Scapy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scapy.sendrecv import sniff
    from scapy.utils import rdpcap, wrpcap

    from ualink.pcap.analysis.decoder import Decoder
    from ualink.pcap.analysis.items import TransferSeen
    from ualink.pcap.files.key_file import read_keys, write_keys
    from ualink.pcap.files.opening import read_capture
    from ualink.pcap.files.options import ReadOptions
    from ualink.pcap.layers import *  # noqa: F403
    from ualink.pcap.recording import CaptureWriter
    from ualink.pcap.records import CaptureError, Layer, Record

# ruff: noqa: F405
__all__ = [
    "CaptureError",
    "CaptureWriter",
    "DLFlit",
    "DLMessage",
    "DLSegment",
    "Decoder",
    "Layer",
    "ReadOptions",
    "Record",
    "TLControl",
    "TLData",
    "TLFlit",
    "TLFlowControl",
    "TLMessage",
    "TLRequest",
    "TLResponse",
    "TransferSeen",
    "UALink",
    "UALinkSession",
    "UPLICycle",
    "UPLIOrigData",
    "UPLIRdRsp",
    "UPLIReq",
    "UPLIWrRsp",
    "rdpcap",
    "read_capture",
    "read_keys",
    "register_link_type",
    "sniff",
    "write_keys",
    "wrpcap",
]

_WITHOUT_SCAPY = {
    "CaptureError": "ualink.pcap.records",
    "CaptureWriter": "ualink.pcap.recording",
    "Decoder": "ualink.pcap.analysis.decoder",
    "Layer": "ualink.pcap.records",
    "Record": "ualink.pcap.records",
    "TransferSeen": "ualink.pcap.analysis.items",
    "ReadOptions": "ualink.pcap.files.options",
    "read_capture": "ualink.pcap.files.opening",
    "read_keys": "ualink.pcap.files.key_file",
    "write_keys": "ualink.pcap.files.key_file",
}
_OF_SCAPY = {"rdpcap": "scapy.utils", "wrpcap": "scapy.utils", "sniff": "scapy.sendrecv"}
_LAYER_PREFIXES = "UPLI", "TL", "DL"


def __getattr__(name: str) -> Any:
    """Layers that are not in `__all__` can be imported from here by name, too."""
    if name in _WITHOUT_SCAPY:
        return getattr(import_module(_WITHOUT_SCAPY[name]), name)
    # Python asks here for a submodule too, before it imports one.
    if name in __all__ or name.startswith(_LAYER_PREFIXES):
        layers = import_module("ualink.pcap.layers")
        if name in _OF_SCAPY:
            return getattr(import_module(_OF_SCAPY[name]), name)
        if name in layers.__all__:
            return getattr(layers, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
