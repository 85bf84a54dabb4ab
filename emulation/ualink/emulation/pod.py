"""What a pod is. It knows nothing of the fabric that runs it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType

from ualink.emulation.arguments import ADDRESSES, WHY_IDS_END, accelerator_id, integer
from ualink.emulation.errors import pod_error
from ualink.emulation.reduction import NO_ID_LEFT, GroupTable, Reduction
from ualink.emulation.security import check_security
from ualink.protocol import UsageError
from ualink.protocol.findings import Judge, Ledger
from ualink.protocol.security import Security
from ualink.protocol.upli import DEFAULT_ATOMICS, AtomicOperation
from ualink.protocol.upli.encodings import ADDRESS_BITS, IDS, PORTS_BY_BIFURCATION, REGION_BYTES
from ualink.protocol.wording import check_type


@dataclass(frozen=True, init=False)
class Pod:
    """Accelerators that are alike, and one Switch for each of an accelerator's ports (2.4)."""

    accelerators: tuple[int, ...]
    """Their IDs, in the order of the Switch ports. Given a count, the IDs run from 0."""
    stations: int
    """On each accelerator."""
    bifurcation: str
    """Of every station: "x4" is one port, "x2" two, and "x1" four."""
    virtual_pods: tuple[tuple[int, ...], ...] | None
    """Sets of IDs, each in order of rank, that reach only each other. None: all reach all."""
    memory_bytes: int
    """Each accelerator's memory, from address 0. Beyond it, accesses get DECODE ERROR."""
    atomics: Mapping[int, AtomicOperation] = field(hash=False, repr=False)
    """What each OpType does. UALink 1.0 leaves that open, so the default is our own table."""
    reduction: Reduction | None
    """An engine in each Switch. That is our extension, and no part of UALink 1.0."""
    security: Mapping[int, Security] = field(hash=False, repr=False)
    """UALinkSec, by ID. Given one, all have it. The members of a virtual pod have the same."""

    def __init__(
        self,
        accelerators: int | Iterable[int],
        *,
        stations: int = 1,
        bifurcation: str = "x4",
        virtual_pods: Iterable[Iterable[int]] | None = None,
        memory_bytes: int = ADDRESSES,
        atomics: Mapping[int, AtomicOperation] = DEFAULT_ATOMICS,
        reduction: Reduction | None = None,
        security: Security | Mapping[int, Security] | None = None,
    ) -> None:
        ids = self._ids(accelerators)
        if (stations := integer(stations, "the number of stations")) < 1:
            raise UsageError(f"an accelerator has at least one station, not {stations}")
        if not isinstance(bifurcation, str) or bifurcation not in PORTS_BY_BIFURCATION:
            raise UsageError(f"bifurcation is 'x4', 'x2' or 'x1', not {bifurcation!r}")
        memory_bytes = integer(memory_bytes, "memory_bytes")
        if not 0 < memory_bytes <= ADDRESSES or memory_bytes % REGION_BYTES:
            raise UsageError(
                f"memory_bytes is a multiple of {REGION_BYTES}, from {REGION_BYTES} to "
                f"2**{ADDRESS_BITS}, not {memory_bytes}"
            )
        vars(self).update(
            accelerators=ids,
            stations=stations,
            bifurcation=bifurcation,
            virtual_pods=None if virtual_pods is None else _virtual_pods(virtual_pods, ids),
            memory_bytes=memory_bytes,
            atomics=_atomics(atomics),
            reduction=reduction,
            security=_security(security, ids),
        )
        check_security(self.virtual_pods or [ids], self.security, Judge(ledger := Ledger(), str))
        if ledger.violations:
            raise pod_error(ledger.violations)
        check_type(reduction, Reduction | None, "reduction is a Reduction, such as Reduction()")
        group_table_of(self)

    @staticmethod
    def _ids(accelerators: int | Iterable[int]) -> tuple[int, ...]:
        if not isinstance(accelerators, Iterable):
            count = integer(accelerators, "the number of accelerators")
            if count > IDS:
                raise UsageError(f"{count} accelerators would need ID {IDS}: {WHY_IDS_END}")
            accelerators = range(count)
        ids = tuple(map(accelerator_id, accelerators))
        if not ids:
            raise UsageError("a pod has at least one accelerator")
        if repeated := _repeated(ids):
            raise UsageError(f"two accelerators have ID {repeated[0]}")
        return ids


class WidePod(Pod):
    """Of a pod file, which has checked its IDs. They may be more than UALink has."""

    @staticmethod
    def _ids(accelerators: int | Iterable[int]) -> tuple[int, ...]:
        return tuple(accelerators if isinstance(accelerators, Iterable) else range(accelerators))


def group_table_of(pod: Pod) -> GroupTable | None:
    if pod.reduction is None:
        return None
    if len(pod.accelerators) >= IDS:
        raise UsageError(NO_ID_LEFT)
    reach = pod.virtual_pods or (pod.accelerators,)
    switches = pod.stations * PORTS_BY_BIFURCATION[pod.bifurcation]
    return GroupTable(pod.reduction, pod.accelerators, reach, pod.atomics, switches, pod.security)


def virtual_pod_of(pod: Pod) -> dict[int, tuple[int, ...]]:
    """The members of each accelerator's virtual pod. An accelerator that is in none is left out."""
    groups = (pod.accelerators,) if pod.virtual_pods is None else pod.virtual_pods
    return {member: group for group in groups for member in group}


def _virtual_pods(
    groups: Iterable[Iterable[int]], ids: tuple[int, ...]
) -> tuple[tuple[int, ...], ...]:
    try:
        checked = tuple(
            tuple(integer(each, "an accelerator ID") for each in group) for group in groups
        )
    except TypeError:
        raise UsageError("virtual_pods is a list of lists of IDs, like [[0, 1], [2, 3]]") from None
    if not checked or not all(checked):
        raise UsageError("virtual_pods has at least one virtual pod, and each at least one member")
    members = [member for group in checked for member in group]
    if strangers := set(members) - set(ids):
        raise UsageError(f"a virtual pod names accelerator {min(strangers)}, which the pod lacks")
    if repeated := _repeated(members):
        raise UsageError(f"virtual pods do not overlap, but name accelerator {repeated[0]} twice")
    return checked


def _security(
    given: Security | Mapping[int, Security] | None, ids: tuple[int, ...]
) -> Mapping[int, Security]:
    wanted = "security is a Security, such as Security(), or a dictionary of them by ID"
    check_type(given, Security | Mapping | None, wanted)
    by_id = dict.fromkeys(ids, given) if isinstance(given, Security) else dict(given or {})
    known = set(ids)
    for number, own in by_id.items():
        check_type(own, Security, wanted)
        if number not in known:
            raise UsageError(f"security names accelerator {number!r}, which the pod lacks")
    return MappingProxyType(by_id)


def _atomics(table: Mapping[int, AtomicOperation]) -> Mapping[int, AtomicOperation]:
    if not isinstance(table, Mapping) or not all(
        op_type in range(32) and isinstance(operation, AtomicOperation)
        for op_type, operation in table.items()
    ):
        raise UsageError("atomics maps OpTypes, 0 to 31, each to an AtomicOperation")
    for operation in table.values():
        if operation.operands not in (1, 2) or not set(operation.sizes) <= {1, 2, 4, 8}:
            raise UsageError(
                f"{operation.name!r} cannot be sent: an Atomic has one or two operands, "
                "and elements of 1, 2, 4 or 8 bytes"
            )
    names = [operation.name for operation in table.values()]
    if len(set(names)) < len(names):
        raise UsageError(f"two atomic operations are named {max(names, key=names.count)!r}")
    return MappingProxyType(dict(table))


def _repeated(ids: Iterable[int]) -> list[int]:
    return [number for number, times in Counter(ids).items() if times > 1]
