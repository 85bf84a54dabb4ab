"""What the reference designs' hooks need of the object that the suite hands them."""

from collections.abc import Mapping
from typing import Protocol


class Pins(Protocol):
    """The top-level ports that are not UPLI, clock or reset, by name, as unsigned integers."""

    @property
    def parameters(self) -> Mapping[str, int]:
        """The top module's integer parameters in this build."""

    def __getitem__(self, port: str) -> int:
        """The value that the port had just before the latest rising clock edge."""

    def __setitem__(self, port: str, value: int) -> None:
        """Drive an input. The design first samples the value at the next rising edge."""

    async def cycle(self) -> None:
        """Wait for the next rising clock edge."""
