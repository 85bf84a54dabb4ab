"""Design descriptions: which of a design's signals is which, and what UALink leaves to it."""

from ualink.binding.description import Description, Role
from ualink.binding.errors import DescriptionError
from ualink.binding.loading import load_description

__all__ = ["Description", "DescriptionError", "Role", "load_description"]
