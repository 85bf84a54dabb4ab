"""UPLI agents for your own bench: plain cocotb ones, and pyuvm components."""

from ualink.conformance.simulation.clocking import Clocking
from ualink.conformance.upli.agents import CompleterAgent, OriginatorAgent, UpliMonitor
from ualink.conformance.upli.bus import UpliBus
from ualink.conformance.upli.environments import CompleterEnv
from ualink.conformance.upli.interception import OutgoingBeat
from ualink.conformance.upli.sequences import RequestItem, RequestSequence
from ualink.conformance.upli.standalone import (
    RuleBrokenError,
    UpliChecker,
    UpliCompleter,
    UpliOriginator,
)
from ualink.conformance.upli.wire_ends import AgentConfig

__all__ = [
    "AgentConfig",
    "Clocking",
    "CompleterAgent",
    "CompleterEnv",
    "OriginatorAgent",
    "OutgoingBeat",
    "RequestItem",
    "RequestSequence",
    "RuleBrokenError",
    "UpliBus",
    "UpliChecker",
    "UpliCompleter",
    "UpliMonitor",
    "UpliOriginator",
]
