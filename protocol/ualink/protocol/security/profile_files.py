"""Finds the profile that a description, a key file or a command names."""

from pathlib import Path

from ualink.protocol.errors import UsageError
from ualink.protocol.python_files import run_file
from ualink.protocol.security.keys import Position
from ualink.protocol.security.profile import OURS, Profile
from ualink.protocol.security.terms import KEY_BYTES, Key, Mode, Stream
from ualink.protocol.tl.transfers import ResponsePart, Transfer
from ualink.protocol.upli.transactions import Payload, Request, Response


def load_profile(name: str | Path) -> Profile:
    """Ours, or the `PROFILE` of a Python file, which is run."""
    if str(name).lower() == "ours":
        return OURS
    path = Path(name)
    if path.suffix.lower() != ".py":
        raise UsageError(f'a profile is "ours" or a .py file, not {str(name)!r}')
    if not path.is_file():
        raise UsageError(f"there is no profile file {path}")
    profile = run_file(path, UsageError).get("PROFILE")
    if not isinstance(profile, Profile):
        raise UsageError(f"{path}: it must set PROFILE to a ualink.protocol.security.Profile")
    try:
        _try_out(profile)
    except Exception as error:  # Its methods may be the user's own.
        raise UsageError(
            f"{path}: PROFILE cannot encrypt: {type(error).__name__}: {error}"
        ) from None
    return profile


def _try_out(profile: Profile) -> None:
    read, write = Request.read(0, 64, tag=0), Request.write(0, bytes(128), tag=0)
    answers = Response.to(read, data=[Payload(0)]), Response.to(write)
    cipher = Position(Key(bytes(KEY_BYTES))).cipher(profile, Stream.REQUESTS)
    transfers: list[Transfer] = [read, write, *map(ResponsePart.whole, answers)]
    for transfer in transfers:
        cipher.seal(transfer, Mode.INTEGRITY)
