"""The Switch (chapter 10): routing tables, a crossbar, and the judge of any crossbar."""

from ualink.protocol.switch.crossbar import Crossbar, Denial, Traffic
from ualink.protocol.switch.routing import Route, RouteTable, SwitchPort
from ualink.protocol.switch.scoreboard import SwitchScoreboard

__all__ = [
    "Crossbar",
    "Denial",
    "Route",
    "RouteTable",
    "SwitchPort",
    "SwitchScoreboard",
    "Traffic",
]
