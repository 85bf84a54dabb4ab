"""UALinkSec traffic crosses a design that holds no keys (9.5.5, 9.5.8, 9.5.14)."""

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.protected.crossing import cross
from ualink.conformance.protected.disguises import in_disguise
from ualink.conformance.protected.fabrics import AnyBench
from ualink.conformance.protected.load import DERIVED_THRESHOLD, MASTER_THRESHOLD, under_load
from ualink.protocol.security import Mode, Security

_ROLES = Role.TL, Role.STATION, Role.SWITCH_CORE, Role.SWITCH


def _rolling(mode: Mode) -> Security:
    return Security(mode, derived_threshold=DERIVED_THRESHOLD, master_threshold=MASTER_THRESHOLD)


@case(roles=_ROLES, rules=["SEC.stream-order", "SEC.switch-forwards-tags"])
async def protected_with_integrity(bench: AnyBench) -> None:
    """Encrypted and authenticated traffic fills every VC, while stream and master keys roll."""
    await cross(bench, _rolling(Mode.INTEGRITY), under_load, [True], thorough=True)


@case(roles=_ROLES, rules=["SEC.stream-order"])
async def protected_by_encryption_alone(bench: AnyBench) -> None:
    """Encrypted traffic with no integrity fills every VC, while stream and master keys roll.

    9.5 then has no AuthTags on a link, and 5.1.1 has them. Either reading will do.
    """
    await cross(bench, _rolling(Mode.ENCRYPTION), under_load, [False, True])


@case(roles=_ROLES)
async def protected_traffic_in_disguise(bench: AnyBench) -> None:
    """Ciphertext that looks compressible and is not, whose tags collide, or whose enables stray."""
    await cross(bench, Security(Mode.ENCRYPTION), in_disguise, [True, False])
