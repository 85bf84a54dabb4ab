"""The reduction engines of a pod, as management sets them up. They are our extension."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from weakref import WeakSet

from ualink.emulation.arguments import MOST_TIMED, WHY_IDS_END, integer
from ualink.emulation.meetings import Team
from ualink.emulation.security import why_no_groups
from ualink.protocol import UsageError
from ualink.protocol.reduction.commands import MAX_GROUPS, OFFSET_BITS
from ualink.protocol.reduction.engine import Engine, Order
from ualink.protocol.reduction.groups import Group
from ualink.protocol.upli import DEFAULT_ATOMICS, AtomicOperation
from ualink.protocol.upli.encodings import IDS, REGION_BYTES

NO_ID_LEFT = (
    f"a pod of {IDS:,} accelerators has no groups, since the reduction engine needs an ID of its "
    f"own: {WHY_IDS_END}"
)


@dataclass(frozen=True, init=False)
class Reduction:
    """An engine in each Switch. Besides `groups`, each virtual pod is a group with bases of 0."""

    groups: tuple[Group, ...]
    """Numbered from 0."""
    quota: int
    """The open commands that each requester may have at each Switch."""
    order: Order
    """In which members are combined: "group", or to show why that matters, "arrival"."""
    seed: int | None
    """In an untimed emulation, it shuffles the order in which members answer."""

    def __init__(
        self,
        groups: Iterable[Group] = (),
        *,
        quota: int = 32,
        order: Order = "group",
        seed: int | None = None,
    ) -> None:
        listed = tuple(groups) if isinstance(groups, Iterable) else (None,)
        if not all(isinstance(each, Group) for each in listed):
            raise UsageError("groups is a list of Groups, like [Group([(0, 0), (1, 256)], 4096)]")
        if not 1 <= (quota := integer(quota, "quota")) <= 2048:
            raise UsageError(f"quota is from 1 to 2048, the tags of a port, not {quota}")
        if order not in ("group", "arrival"):
            raise UsageError(f"order is 'group' or 'arrival', not {order!r}")
        seed = None if seed is None else integer(seed, "seed")
        vars(self).update(groups=listed, quota=quota, order=order, seed=seed)


class GroupTable:
    """What every engine of a pod holds. Management adds a group for each team that needs one."""

    def __init__(
        self,
        reduction: Reduction,
        ids: Sequence[int],
        reach: Sequence[Sequence[int]],
        atomics: Mapping[int, AtomicOperation],
        switches: int,
        secured: Container[int],
    ) -> None:
        """`reach` has the sets of accelerators that a group may not leave."""
        self.settings, self.quota_bytes = reduction, reduction.quota * REGION_BYTES * switches
        self.has_wire_ids, self._secured = len(ids) < IDS, secured
        self.engine_id = max(set(range(IDS)) - set(ids), default=MOST_TIMED)
        self._reach = {member: place for place, members in enumerate(reach) for member in members}
        self._has_atomics = all(atomics.get(n) == each for n, each in DEFAULT_ATOMICS.items())
        self._most = MAX_GROUPS if self.has_wire_ids else MAX_GROUPS * len(reach)
        self._engines: WeakSet[Engine] = WeakSet()
        self._numbers: dict[Team, int] = {}
        self._groups: list[Group] = []
        self.teams: list[Team] = []
        """The members of each group."""
        for number, group in enumerate(reduction.groups):
            team = tuple(member for member, _ in group.members)
            if strangers := set(team) - set(ids):
                raise UsageError(
                    f"group {number} names accelerator {min(strangers)}, which the pod lacks"
                )
            self._add(team)
            self._install(group)

    def group_of(self, team: Team) -> int:
        """With bases of 0."""
        if team not in self._numbers:
            self._numbers[team] = self._add(team)
            if self.has_wire_ids:
                self._install(Group([(member, 0) for member in team], 1 << OFFSET_BITS))
        return self._numbers[team]

    def _add(self, team: Team) -> int:
        if (number := len(self.teams)) == self._most:
            raise UsageError(f"an engine has only {MAX_GROUPS} groups")
        for member in team:
            if member in self._secured:
                raise UsageError(f"group {number}: {why_no_groups(member)}")
            if self._reach.get(member, -1) != self._reach.get(team[0]):
                raise UsageError(
                    f"a group lies within one pod and one virtual pod, but accelerators {team[0]} "
                    f"and {member} of group {number} share none"
                )
        self.teams.append(team)
        return number

    def _install(self, group: Group) -> None:
        self._groups.append(Group(group.members, group.size, group.atomics and self._has_atomics))
        for engine in self._engines:
            engine.set_group(len(self._groups) - 1, self._groups[-1])

    def new_engine(self, timeout: int) -> Engine:
        settings = self.settings
        engine = Engine(self.engine_id, timeout=timeout, quota=settings.quota, order=settings.order)
        for number, group in enumerate(self._groups):
            engine.set_group(number, group)
        self._engines.add(engine)
        return engine
