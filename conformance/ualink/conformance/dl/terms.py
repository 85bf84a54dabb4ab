"""How a design's DL is set up for one reset, and what it finds at the far end of its links."""

from dataclasses import dataclass, field

from ualink.binding.flit_tables import DeviceName
from ualink.protocol.dl.models import Habits
from ualink.protocol.phy.models import Impairments


@dataclass(frozen=True)
class LinkTerms:
    """The default is a clean cable, and a partner that brings the link and both channels up."""

    device: DeviceName | None = None
    """What the design is, if it can be either."""
    interleave: int | None = None
    slow_links: tuple[int, ...] = ()
    """Those at half the rate: in a station, their lanes run at 100 Gb/s and the others at 200."""
    exact: bool = False
    """Whether the FEC really runs, which is slow."""
    timers: dict[str, int] = field(default_factory=dict)
    """For the hook `set_timers`."""
    enabled: bool = True
    """Whether the hook `enable_link` is called."""
    faulty: bool = False
    """Whether the first link has a fault from reset on, until `port.forces_fault` is cleared."""
    bare: bool = False
    """Whether the DL alone is judged. Then nothing stands above the partner's."""

    partner_starts: bool = True
    channels: tuple[int, ...] = (0, 4)
    """Those that the partner asks for."""
    partner_changes_rate: bool = False
    """Then it calls itself an Accelerator, whatever the design is."""
    habits: Habits = field(default_factory=Habits)
    impairments: Impairments = field(default_factory=Impairments)
    """All but the delay begin once the link is up."""
