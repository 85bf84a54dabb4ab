"""What UALink is: wire layouts, rules, passive checkers and models. No simulator and no clock."""

from ualink.protocol.errors import UalinkError, UsageError

__all__ = ["UalinkError", "UsageError"]
