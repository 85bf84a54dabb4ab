"""Passive judges of a Data Link."""

from ualink.protocol.dl.checks.contents import Unpacked
from ualink.protocol.dl.checks.context import Allowances, Start
from ualink.protocol.dl.checks.port import PortChecker
from ualink.protocol.dl.checks.scoreboard import DlScoreboard

__all__ = ["Allowances", "DlScoreboard", "PortChecker", "Start", "Unpacked"]
