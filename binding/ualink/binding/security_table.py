"""The table in which a security block (chapter 9) says what the specification leaves to it."""

from collections.abc import Iterator
from dataclasses import dataclass

from ualink.binding.toml_files import Table

_RANGES = {"tags": (32, 2048), "accelerators": (4, 1024), "latency": (16, 100_000)}
_TIMEOUTS = range(1000, 1_000_001)


@dataclass(frozen=True)
class SecurityFacts(Table):
    """Of a UALinkSec block."""

    profile: str = ""
    """The word "ours", or a Python file that sets PROFILE. With none, any ciphertext will do."""
    integrity: bool = True
    """False if it has encryption alone."""
    tags: int = 2045
    """Its Originator must keep to tags below this, which leaves the rest for KeyRollMSGs."""
    accelerators: int = 1024
    """It holds keys for the IDs below this."""
    key_roll_timeout: int | None = None
    """The cycles for which a KeyRollMSG may go unanswered."""
    latency: int = 32
    """The most cycles in which it may be busy with nothing to show, if the suite measures fewer."""
    isolates: bool = False
    """Whether it is what keeps an Accelerator that has not been set up off the fabric."""

    def problems(self) -> Iterator[str]:
        for key, (least, most) in _RANGES.items():
            if not least <= (value := getattr(self, key)) <= most:
                yield f"security.{key}: {value} is outside {least} to {most}"
        if self.key_roll_timeout is not None and self.key_roll_timeout not in _TIMEOUTS:
            allowed = f"{_TIMEOUTS[0]} to {_TIMEOUTS[-1]}"
            yield f"security.key_roll_timeout: {self.key_roll_timeout} is outside {allowed}"
