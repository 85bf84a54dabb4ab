"""Passive judges of UPLI traffic, for live simulations, captures and the models alike."""

from ualink.protocol.upli.checks.config import InterfaceConfig, Place
from ualink.protocol.upli.checks.interface import InterfaceChecker
from ualink.protocol.upli.checks.memory_scoreboard import MemoryScoreboard

__all__ = ["InterfaceChecker", "InterfaceConfig", "MemoryScoreboard", "Place"]
