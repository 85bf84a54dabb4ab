"""The hooks of a lone `ual_switch_core`, to which `upsets.sv` is bound."""

from ualink.rtl_models.switch import hooks as core

_SIGNALS = (
    *("ReqTag", "ReqAddr", "ReqAuthTag", "ReqRoute"),
    *("OrigDataOffset", "OrigDataByteEn", "OrigData"),
    *("RdRspTag", "RdRspAuthTag", "RdRspData", "RdRspRoute"),
    *("WrRspTag", "WrRspAuthTag", "WrRspRoute"),
    *("ReqVld", "OrigDataVld", "RdRspVld", "WrRspVld"),
    *("ReqVldParity", "OrigDataVldParity", "RdRspVldParity", "WrRspVldParity"),
    *("ReqEgress", "RdRspEgress", "WrRspEgress"),  # No case of the suite asks for these.
)


class Hooks(core.Hooks):
    """What management can do to the switch core, and what only a simulator can."""

    async def upset_core(self, station: int, signal: str) -> bool:
        """Invert a stored bit of the latest beat that has entered the station with this signal."""
        if signal not in _SIGNALS:
            return False
        await self._pulse(
            route_deny_i=1, route_station_i=station, route_dst_i=_SIGNALS.index(signal)
        )
        return True
