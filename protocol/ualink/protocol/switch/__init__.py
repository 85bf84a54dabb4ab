"""The Switch (chapter 10): routing tables, a crossbar, and the judge of any crossbar."""

from ualink.protocol.switch.crossbar import Crossbar
from ualink.protocol.switch.routing import Route, RouteTable, SwitchPort

__all__ = ["Crossbar", "Route", "RouteTable", "SwitchPort"]
