"""pyuvm components for UPLI: items, sequences, drivers, monitors, agents and environments."""

from ualink.conformance.simulation.clocking import Clocking
from ualink.conformance.upli.agents import (
    AgentConfig,
    CompleterAgent,
    OriginatorAgent,
    UpliBus,
    UpliMonitor,
)
from ualink.conformance.upli.environments import CompleterEnv
from ualink.conformance.upli.sequences import (
    RequestItem,
    RequestSequence,
    ResponseItem,
    ResponseSequence,
)

__all__ = [
    "AgentConfig",
    "Clocking",
    "CompleterAgent",
    "CompleterEnv",
    "OriginatorAgent",
    "RequestItem",
    "RequestSequence",
    "ResponseItem",
    "ResponseSequence",
    "UpliBus",
    "UpliMonitor",
]
