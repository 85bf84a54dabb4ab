"""Describe a pod, and run an `async def` program on each of its accelerators.

The public names are those in `__all__`. The modules behind them are private.
"""

from ualink.emulation.accelerator import Accelerator
from ualink.emulation.cache import Cache
from ualink.emulation.emulation import Emulation
from ualink.emulation.errors import AccessError, PodError, ProgramError, SecurityError, StallError
from ualink.emulation.flits import Links
from ualink.emulation.pod import Pod
from ualink.emulation.podfile.reading import read_pod
from ualink.emulation.reduction import Reduction
from ualink.protocol.reduction.groups import Group
from ualink.protocol.security import Security

__all__ = [
    "Accelerator",
    "AccessError",
    "Cache",
    "Emulation",
    "Group",
    "Links",
    "Pod",
    "PodError",
    "ProgramError",
    "Reduction",
    "Security",
    "SecurityError",
    "StallError",
    "read_pod",
]
