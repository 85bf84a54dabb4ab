"""The specification's signal names in a house style."""

import re


def spelling(name: str) -> str:
    """What is left when letter case, underscores, dots and brackets do not count."""
    return re.sub(r"[_.\[\]]", "", name).lower()


def styled(pattern: str, signal: str) -> str:
    """The pattern is a prefix, unless it has a * to stand for the signal."""
    return pattern.replace("*", signal) if "*" in pattern else pattern + signal
