"""Synthesisable SystemVerilog reference designs, each with a design description."""

from pathlib import Path

_FOLDER = Path(__file__).parent

DESCRIPTIONS = {
    "completer": _FOLDER / "upli/completer/completer.toml",
    "originator": _FOLDER / "upli/originator/originator.toml",
    "switch-core": _FOLDER / "switch/switch-core.toml",
    "tl": _FOLDER / "tl/tl.toml",
    "dl": _FOLDER / "dl/dl.toml",
    "station": _FOLDER / "station/station.toml",
    "switch": _FOLDER / "switch/switch.toml",
    "pod": _FOLDER / "pod/pod.toml",
    "reduction": _FOLDER / "reduction/reduction.toml",
    "security": _FOLDER / "security/security.toml",
}

TOUR = ("completer", "originator", "switch-core")
"""What `ualink conform` runs when no design is named. It stays at three builds."""
