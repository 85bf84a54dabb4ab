"""Starts one accelerator's transfers, and turns their ends into results or errors."""

from collections.abc import Awaitable, Callable, Generator, Iterable
from typing import Any, NamedTuple

from ualink.emulation.arguments import integer
from ualink.emulation.errors import AccessError, access_error
from ualink.emulation.fabric import Node
from ualink.emulation.meetings import Team
from ualink.emulation.pod import Pod
from ualink.emulation.reduction import GroupTable
from ualink.emulation.scheduler import Scheduler, Wait
from ualink.emulation.security import why_no_groups
from ualink.emulation.transfers import CommandTransfer, Transfer
from ualink.protocol import UsageError
from ualink.protocol.upli import Status
from ualink.protocol.upli.encodings import status_name

_WHY_A_COMMAND_FAILS: dict[int, str] = {
    Status.DECODE_ERROR: "it is beyond the group's size, or a member's memory",
    Status.PROTECTION_VIOLATION: "only a member can use a group",
    Status.TARGET_ABORT: "the group has no atomics, or the pod's are not our table",
    Status.CMPTO: "a member was silent, which fails the group, or this station is isolated",
}


class Tier(NamedTuple):
    """Blocks of consecutive IDs that one kind of link joins."""

    size: int
    fastest: str
    """The algorithm that a tiered in-switch all-reduce uses here."""


class Setting(NamedTuple):
    """What all the programs of a run share."""

    pod: Pod
    groups: GroupTable | None
    scheduler: Scheduler
    tiers: tuple[Tier, ...] = ()
    timing_only: bool = False
    note_span: Callable[[int, str, int], None] | None = None
    """Is told of an accelerator, what it has just done, and when that began."""


def nothing(_: bytes) -> None:
    return None


class Issuer:
    def __init__(self, number: int, virtual_pod: Team, node: Node, setting: Setting) -> None:
        self.id, self.node, self.setting = number, node, setting
        self.pod, self.scheduler, self.tiers = setting.pod, setting.scheduler, setting.tiers
        self._virtual_pod = virtual_pod
        self.peers = virtual_pod or (number,)
        self.rank = self.peers.index(number)
        self.unawaited: dict[Awaitable[Any], None] = {}
        """What the program has started beside itself."""

    def team(self, among: Iterable[int] | None) -> Team:
        if among is None:
            return self.peers
        if not isinstance(among, Iterable):
            raise UsageError(f"among is a list of accelerator IDs, not {among!r}")
        team = tuple(integer(each, "an accelerator ID") for each in among)
        if self.id not in team or len({*team}) < len(team) or not {*team} <= {*self.peers}:
            raise UsageError(
                f"among names peers, each once, and accelerator {self.id} itself; not {[*team]}"
            )
        return team

    def require_groups(self) -> GroupTable:
        if self.id in self.pod.security:
            raise UsageError(f'{why_no_groups(self.id)}. Use the algorithm "ring" or "direct"')
        if self.setting.groups is None:
            raise UsageError(
                "the pod has no in-switch reduction, which is our extension. A Pod gets it with "
                "reduction=Reduction(), and a pod file with reduction = true under [switch]"
            )
        if not self._virtual_pod:
            raise UsageError(f"accelerator {self.id} is in no virtual pod, and so in no group")
        return self.setting.groups

    def note_span(self, name: str, start_ps: int) -> None:
        if self.setting.note_span:
            self.setting.note_span(self.id, name, start_ps)

    def check_turn(self) -> None:
        if self.scheduler.current != self.id:
            raise UsageError(f"only the running program of accelerator {self.id} can act for it")

    def start(self, transfer: Transfer, decode: Callable[[bytes], Any] = nothing) -> Awaitable[Any]:
        if transfer.size:
            self.scheduler.submit(transfer)
            self.scheduler.spins.note(_place(transfer), transfer.sent, transfer)
        return _Operation(self, transfer, decode)

    def raise_if_failed(self, transfer: Transfer) -> None:
        if transfer.fault:
            self.scheduler.unreported[self.id].pop(transfer, None)
            raise self.error_of(transfer)

    def error_of(self, transfer: Transfer, collective: str = "") -> AccessError:
        assert transfer.fault
        addr, status, poisoned = transfer.fault
        outcome = f"ended with {status_name(status)}" if status else "returned poisoned data"
        message = f"the {transfer} {outcome} at {addr:#x}"
        if collective:
            is_unicast = not isinstance(transfer, CommandTransfer)
            target = f"accelerator {transfer.dst}" if is_unicast else "the engine"
            message = f"in {collective}, a Request to {target} {outcome}"
        if isinstance(transfer, CommandTransfer):
            message += f": {_WHY_A_COMMAND_FAILS[status]}" if status in _WHY_A_COMMAND_FAILS else ""
        elif status == Status.DECODE_ERROR:
            message += f": memory ends at {self.pod.memory_bytes:#x}"
        elif status == Status.CMPTO and transfer.dst not in self._virtual_pod:
            message += (
                f": accelerators {self.id} and {transfer.dst} share no virtual pod, so the Switch "
                "denies the route and the watchdog expires"
            )
        elif status == Status.CMPTO:
            message += ": a Request went unanswered, which put its station in Isolation Mode"
            message += ", until recover()" * bool(self.scheduler.fabric.now_ps)
        return access_error(message, status, poisoned, transfer.dst, addr)


class _Operation:
    """Unlike a coroutine, it may be awaited never or many times."""

    def __init__(self, issuer: Issuer, transfer: Transfer, decode: Callable[[bytes], Any]) -> None:
        self._issuer, self._transfer, self._decode = issuer, transfer, decode
        self._was_awaited = False

    def __await__(self) -> Generator[Wait, None, Any]:
        issuer, transfer = self._issuer, self._transfer
        issuer.check_turn()
        # Each can be collected once in no time. A loop that awaits it again lets the others run.
        if self._was_awaited or not transfer.has_ended:
            yield Wait(self._is_over, self._reason)
        self._was_awaited = True
        issuer.raise_if_failed(transfer)
        fetched = bytes(transfer.fetched)
        issuer.scheduler.spins.note((_place(transfer), "awaited"), (transfer.sent, fetched))
        return self._decode(fetched)

    def _is_over(self) -> bool:
        return self._transfer.has_ended or not self._transfer.size

    def _reason(self) -> str:
        return f"its {self._transfer}"

    def __repr__(self) -> str:
        return f"<{self._transfer}; await it for the result>"


def _place(transfer: Transfer) -> tuple[object, ...]:
    return transfer.name, transfer.src, transfer.dst, transfer.addr, transfer.size
