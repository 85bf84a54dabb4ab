"""Reads protected traffic from the side, with its keys. It sends nothing and stops nothing."""

from ualink.protocol.security.following.follower import Follower
from ualink.protocol.security.following.known_keys import KnownKeys, PairKeys
from ualink.protocol.security.following.openings import Opening, Remark

__all__ = ["Follower", "KnownKeys", "Opening", "PairKeys", "Remark"]
