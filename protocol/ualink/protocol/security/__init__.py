"""UALinkSec (chapter 9). It is a model for verification, and no product for protecting data."""

from ualink.protocol.security.block import SecurityBlock
from ualink.protocol.security.profile import Place, Profile
from ualink.protocol.security.tenant import Security, Tenant
from ualink.protocol.security.terms import Mode

__all__ = ["Mode", "Place", "Profile", "Security", "SecurityBlock", "Tenant"]
