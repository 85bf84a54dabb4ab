"""What is authenticated in the clear (Tables 9-13 to 9-23), each least significant byte first."""

from ualink.protocol.layout import Layout

_HEAD = [("metadata", "ReqMetaData", 8), ("attr", "ReqAttr", 8), ("length", "ReqLen", 6)]
_HEAD += [("cmd", "ReqCmd", 6)]
_TAIL = [("num_beats", "ReqNumBeats", 2), ("dst", "ReqDstPhysAccID", 10)]
_TAIL += [("src", "ReqSrcPhysAccID", 10), ("asi", "ReqASI", 2)]

REQUEST_AAD = {
    "whole": (18, Layout(*_HEAD, ("addr", "ReqAddr[56:18]", 39), *_TAIL, source="Table 9-8")),
    "as-drawn": (20, Layout(*_HEAD, ("addr", "ReqAddr[57:20]", 38), *_TAIL, source="Table 9-13")),
}
"""For each reading, the lowest address bit in it, and its layout."""
REQUEST_AAD_BYTES = 12

ORIG_DATA_AAD = Layout(
    ("last", "OrigDataLast", 1), ("offset", "OrigDataOffset", 2), source="Table 9-18"
)
READ_RESPONSE_AAD = Layout(
    ("last", "RdRspLast", 1),
    ("offset", "RdRspOffset", 2),
    ("status", "RdRspStatus", 4),
    ("num_beats", "RdRspNumBeats", 2),
    ("dst", "RdRspDstPhysAccID", 10),
    ("src", "RdRspSrcPhysAccID", 10),
    source="Table 9-21",
)
WRITE_RESPONSE_AAD = Layout(
    ("status", "WrRspStatus", 4),
    ("dst", "WrRspDstPhysAccID", 10),
    ("src", "WrRspSrcPhysAccID", 10),
    source="Table 9-23",
)
WORD_AAD_BYTES = 4
