"""A station: one TL, with a DL and a PHY under each of its ports (2.4, 7.1)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ualink.protocol.dl import PortConfig
from ualink.protocol.dl.models import DataLink
from ualink.protocol.errors import UsageError
from ualink.protocol.phy import LaneMode, lane_mode
from ualink.protocol.security import Security
from ualink.protocol.station.framing import FramingLayer
from ualink.protocol.station.port import Port
from ualink.protocol.tl import Device, ResponsePart, StreamConfig
from ualink.protocol.tl.models import Grant
from ualink.protocol.upli import Request, Response
from ualink.protocol.wording import check_type, counted

LANES = 4


@dataclass(frozen=True)
class StationConfig:
    modes: Sequence[LaneMode | str] | LaneMode | str = "800G-R4"
    """One for all the ports that four lanes make, or one for each."""
    exact: bool = False
    """Whether the FEC really runs. Without it a flit meets the same fate, far sooner."""
    auth: bool = False
    grant: Grant = field(default_factory=lambda: Grant.alike(128, 512))
    """Enough for full rate over a round trip of about 150 ns."""
    data_link: PortConfig = field(default_factory=PortConfig)
    """Its `device` and `gbps` are filled in."""
    checked: bool = False
    """Whether a `PortChecker` watches each port."""
    security: Sequence[Security | None] | Security | None = None
    """For all the ports, or for each. At a Switch it changes only how flits are packed."""

    def __post_init__(self) -> None:
        check_type(self.modes, Sequence | LaneMode, 'modes names a lane mode, such as "800G-R4"')
        check_type(self.grant, Grant, "grant is a Grant, as in Grant.alike(128, 512)")
        check_type(self.data_link, PortConfig, "data_link is a PortConfig")
        for each in self.security if isinstance(self.security, Sequence) else [self.security]:
            check_type(each, Security | None, "security is a Security, or has one for each port")

    @property
    def port_modes(self) -> list[LaneMode]:
        given = [self.modes] if isinstance(self.modes, LaneMode | str) else self.modes
        modes = [mode if isinstance(mode, LaneMode) else lane_mode(mode) for mode in given]
        if len(modes) == 1:
            modes *= LANES // modes[0].lanes
        if not modes or any(mode.lanes * len(modes) != LANES for mode in modes):
            names = ", ".join(mode.name for mode in modes)
            is_mixed = len({mode.lanes for mode in modes}) > 1
            rule = "PHY.ports-same-width" if is_mixed else "PHY.bifurcation-one"
            raise UsageError(
                f"a station is one x4, two x2 or four x1 ports, not [{names}] ({rule})"
            )
        return modes

    @property
    def port_security(self) -> list[Security | None]:
        ports = len(self.port_modes)
        if not isinstance(self.security, Sequence):
            return [self.security] * ports
        if len(self.security) != ports:
            raise UsageError(
                f"security has {len(self.security)} entries, for {counted(ports, 'port')}"
            )
        return [*self.security]


class Station:
    """Its UPLI side takes and gives whole Requests and Responses. Its links start by themselves."""

    def __init__(self, device: Device, config: StationConfig | None = None) -> None:
        wanted = 'config is a StationConfig, as in StationConfig("800G-R4")'
        check_type(config, StationConfig | None, wanted)
        self.config = config = config or StationConfig()
        modes, stream = config.port_modes, StreamConfig(device, config.auth)
        self.tl = FramingLayer(stream, config.grant, config.port_security)
        self.ports: list[Port] = []
        for number, mode in enumerate(modes):
            dl = DataLink(replace(config.data_link, device=stream.sender, gbps=mode.gbps))
            options = {"exact": config.exact, "checked": config.checked}
            self.ports.append(Port(self.tl, number, dl, mode, **options))

    def submit(self, transfer: Request | Response) -> None:
        """For the link of its port."""
        self.tl.submit(transfer)

    def take_request(self, port: int = 0) -> Request | None:
        return self.tl.take_request(port)

    def take_response(self, port: int = 0) -> ResponsePart | None:
        """After a link has failed, an Accelerator's station gives one with the status ISOLATE."""
        return self.tl.take_response(port)
