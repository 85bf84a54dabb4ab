"""Programs the routes of flat_switch."""

from typing import Any


class Hooks:
    def __init__(self, pins: Any) -> None:
        self.pins = pins

    async def set_route(
        self, station: int, dst: int, egress_station: int, egress_port: int, deny: int
    ) -> None:
        pins = self.pins
        pins["i_cfg_stn"], pins["i_cfg_id"] = station, dst
        pins["i_cfg_egr"], pins["i_cfg_deny"] = egress_station, deny & 1
        pins["i_cfg_we"] = 1
        await pins.cycle()
        pins["i_cfg_we"] = 0
