"""Files that are given for a capture by mistake. Some hold flits, and would be half read."""

import re
from collections.abc import Sequence

from ualink.pcap.records import CaptureError

_UNPACK, _ONLY_GZIP = "Unpack it first", "Decompress it first: only gzip is read"
_SIGNATURES = (
    (rb"(?s).{257}ustar[\0 ]", "a tar archive", _UNPACK),
    (rb"PK\x03\x04", "a zip archive", _UNPACK),
    (rb"7z\xbc\xaf\x27\x1c", "a 7z archive", _UNPACK),
    (rb"\xfd7zXZ\0", "compressed with xz", _ONLY_GZIP),
    (rb"BZh[1-9]1AY&SY", "compressed with bzip2", _ONLY_GZIP),
    (rb"\x28\xb5\x2f\xfd", "compressed with zstd", _ONLY_GZIP),
    (rb"\x89PNG\r\n|\xff\xd8\xff[\xe0\xe1]", "a picture", "Give a capture"),
    (rb"%PDF-", "a PDF document", "Give a capture"),
)
_BYTES_AFTER_AN_OFFSET = re.compile(r"[0-9a-f]{6,8}:?(?: +[0-9a-f]{2,6}\b){8}.*|\*", re.IGNORECASE)
_BYTES_ALONE = re.compile(r"[0-9a-f]{60}|[0-9a-f]{2}(?: [0-9a-f]{2}){7,}", re.IGNORECASE)
"""As `xxd -p` prints them, or with spaces between."""
_LINES_TRIED = 20


def refuse_by_signature(head: bytes) -> None:
    for signature, kind, advice in _SIGNATURES:
        if re.match(signature, head):
            raise CaptureError(f"it is {kind}. {advice}")


def refuse_a_dump_of_bytes(lines: Sequence[str]) -> None:
    tried = [line.strip() for line in lines[:_LINES_TRIED]]
    for form, command in (_BYTES_AFTER_AN_OFFSET, "xxd -r"), (_BYTES_ALONE, "xxd -r -p"):
        if 2 * sum(bool(form.fullmatch(line)) for line in tried) > len(tried):
            raise CaptureError(
                "it is a dump of single bytes, as xxd or od prints. Give the file that was dumped, "
                f"or make that from hex with `{command}`"
            )
