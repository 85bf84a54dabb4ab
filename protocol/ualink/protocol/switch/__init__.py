"""The Switch (chapter 10): routing tables, a crossbar, and the judge of any crossbar."""

from ualink.protocol.switch.routing import Route, RouteTable, SwitchPort
from ualink.protocol.switch.scoreboard import SwitchScoreboard

__all__ = ["Route", "RouteTable", "SwitchPort", "SwitchScoreboard"]
