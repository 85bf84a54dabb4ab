"""Finds the profile that a description, a key file or a command names."""

from pathlib import Path

from ualink.protocol.errors import UsageError
from ualink.protocol.python_files import run_file
from ualink.protocol.security.profile import OURS, Profile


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
    return profile
