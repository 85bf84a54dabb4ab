"""The names that the generated wrapper gives to its ports."""

from ualink.protocol.upli import Side

TOP = "ualink_wrapper"
CLOCK, RESET = "UPLIClk", "UPLIReset_N"


def pins_port(interface: str, side: Side) -> str:
    return f"{interface}_{side.value.lower()}_pins"


def sideband_port(index: int) -> str:
    return f"sideband_{index}"


def of_copy(port: str, copy: int) -> str:
    return f"copy{copy}_{port}" if copy else port
