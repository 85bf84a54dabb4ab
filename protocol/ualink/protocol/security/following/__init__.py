"""Reads protected traffic from the side, with its keys. It sends nothing and stops nothing."""

from ualink.protocol.security.following.follower import Follower
from ualink.protocol.security.following.known_keys import UNIQUE_RULE, KnownKeys, PairKeys
from ualink.protocol.security.following.openings import Opening, Remark

__all__ = ["UNIQUE_RULE", "Follower", "KnownKeys", "Opening", "PairKeys", "Remark"]
