"""A file that is made from a capture appears whole, or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ualink.pcap.records import CaptureError

PCAPNG_ENDINGS = ".pcapng", ".pcapng.gz"


@contextmanager
def replacing(out: Path, source: Path | None, *endings: str) -> Iterator[Path]:
    """Gives a path to write, which becomes `out` if all goes well.

    Its name must have one of the endings, so no file of another kind is made or replaced.
    """
    if source and out.exists() and source.exists() and out.samefile(source):
        raise CaptureError(f"{out} is the capture itself. Name another file to write")
    if out.is_dir() or not out.parent.is_dir():
        why = "it is a folder" if out.is_dir() else f"there is no folder {out.parent}"
        raise CaptureError(f"{out} cannot be written: {why}")
    if out.exists() and not out.is_file():  # A pipe or a device cannot be replaced.
        yield out
        return
    if not out.name.lower().endswith(endings):
        raise CaptureError(f"{out} cannot be written: its name must end in {' or '.join(endings)}")
    with TemporaryDirectory(dir=out.resolve().parent) as folder:
        yield (draft := Path(folder) / out.name)
        draft.replace(out.resolve())
