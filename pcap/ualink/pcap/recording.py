"""Writes a capture of links and interfaces as they run."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from gzip import GzipFile
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Self, cast

from ualink.pcap.files.ours import PcapngWriter
from ualink.pcap.records import Flag, Kind, Layer, Record, Tap
from ualink.pcap.wire import LINK_TYPE
from ualink.protocol import UsageError
from ualink.protocol.phy import Indication
from ualink.protocol.station import Link
from ualink.protocol.station.port import LinkEvent, Port
from ualink.protocol.upli.encodings import ID_BITS


def record_of_event(tap: Tap, event: LinkEvent, time_ps: int | None, cycle: int | None) -> Record:
    """What crossed the pins of the port that sends direction a."""
    what, content, starts_group = event
    way, data = int(what in ("received", "fault")), content if isinstance(content, bytes) else b""
    flags = Flag.GROUP_START * starts_group | Flag.CORRUPT * (content is Indication.LOST)
    kind = {"kept": Kind.KEPT_SLOT, "fault": Kind.FAULT}.get(what, Kind.DATA)
    if content is Indication.CONTROL:
        kind = Kind.CONTROL_FLIT
    elif what == "sent" and content is None:
        kind = Kind.EMPTY_SLOT
    return Record(tap, data, way, flags, time_ps, cycle, kind)


class CaptureWriter:
    """A pcapng file of ours, compressed if its name ends in .gz. Use it in a `with`."""

    def __init__(self, path: str | PathLike[str], link_type: int = LINK_TYPE) -> None:
        with ExitStack() as stack:
            file: BinaryIO = stack.enter_context(Path(path).open("wb"))
            if Path(path).suffix.lower() == ".gz":
                file = cast("BinaryIO", stack.enter_context(GzipFile("", "wb", 6, file, mtime=0)))
            self.write: Callable[[Record], None] = PcapngWriter(file, link_type).write
            self._closing = stack.pop_all()

    def write_all(self, records: Iterable[Record]) -> int:
        """Returns how many there were."""
        count = 0
        for record in records:
            self.write(record)
            count += 1
        return count

    def watch(self, link: Link | Port, name: str = "", *, engine_id: int | None = None) -> None:
        """Record a link of Python stations, at the pins of its first port, until `close`."""
        port = link.ports[0] if isinstance(link, Link) else link
        if engine_id is not None and engine_id not in range(1 << ID_BITS):
            raise UsageError(f"engine_id is from 0 to 1023, not {engine_id!r}")
        if port.observer:
            raise UsageError("that link is being watched already")
        tap = Tap(Layer.DL, name, port.number, engine_id=engine_id, **_settings_of(port))
        port.observer = lambda event: self.write(record_of_event(tap, event, port.time_ps, None))
        self._closing.callback(setattr, port, "observer", None)

    def close(self) -> None:
        self._closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _settings_of(port: Port) -> dict[str, Any]:
    config = port.dl.config
    timers = "replay_flits", "replay_limit", "ack_timeout", "reset_retry", "pending_follow_up"
    return {name: getattr(config, name) for name in ("gbps", *timers)} | {
        "start": "unknown" if port.time_ps else "reset",
        "sender": config.device,
        "auth": port.has_auth,
        "encrypted": port.is_encrypted,
        "ports": 4 // port.mode.lanes,
        "crc_order": config.order.crc,
        "header_order": config.order.header,
        "at_pins": True,
        "marks_groups": True,
    }
