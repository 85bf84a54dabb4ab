"""The design owner's hooks, and the sideband pins that they work."""

import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from ualink.binding import Description, DescriptionError, Role
from ualink.binding.errors import suggestion
from ualink.binding.hook_templates import UNWRITTEN
from ualink.conformance.simulation.job import Job, SidebandBits
from ualink.conformance.simulation.ports import of_copy, sideband_port
from ualink.conformance.simulation.vectors import wrapper_port
from ualink.protocol import UalinkError
from ualink.protocol.python_files import run_file

if TYPE_CHECKING:
    from ualink.conformance.simulation.clocking import Clocking

_KEY_HOOKS = ("set_mode", "load_key", "set_thresholds", "derive", "enable", "security_events")
_REQUIRED = {
    Role.ORIGINATOR: ("issue", "completion"),
    Role.SWITCH_CORE: ("set_route",),
    Role.SWITCH: ("set_route",),
    Role.POD: ("set_route", "issue", "completion"),
    Role.REDUCTION: ("set_route", "set_engine_id", "route_to_engine", "set_group"),
    Role.SECURITY: _KEY_HOOKS,
}
_ASYNC_HOOKS = (
    *("initialise", "initialize", "status", "recover", "issue", "completion", "set_watchdog"),
    "hold_completions",
    *("set_route", "set_strict", "inject_core_fault", "upset_core", "inject_cache_fault"),
    *("enable_link", "set_timers", "link_counters", "inject_link_fault", "set_channel"),
    *("hold_channel", "set_identity", "ask_partner", "change_rate", "clock_rate"),
    *("uart_write", "uart_read", "uart_reset", "read_back", "start_link", "flip_stored_bit"),
    *("set_engine_id", "route_to_engine", "set_group"),
    *(*_KEY_HOOKS, "key_state", "set_count", "act_as", "lock", "is_locked"),
)
_HOOKS_IN_RESET = ("configure", "configure_tl", "configure_dl", "back_off")
_HOOKS = (*_ASYNC_HOOKS, *_HOOKS_IN_RESET)


class HookError(UalinkError):
    pass


class SidebandPins:
    """The ports that are not UPLI, clock or reset, and their members, as unsigned integers."""

    def __init__(self, dut: Any, job: Job, clocking: "Clocking", copy: int = 0) -> None:
        self.parameters: Mapping[str, int] = job.parameters
        self._clocking, self._places, self._ties = clocking, job.sideband, job.ties
        vectors = {place.vector for place in job.sideband.values()} | set(job.ties)
        self._unread = {vector: of_copy(sideband_port(vector), copy) for vector in vectors}
        self._vectors = {vector: wrapper_port(dut, name) for vector, name in self._unread.items()}
        self._driven: dict[int, int] = {}

    def __getitem__(self, port: str) -> int:
        vector, lsb, bits, _ = self._place(port, "port", self._places)
        self._unread.pop(vector, None)
        return self._vectors[vector].read() >> lsb & (1 << bits) - 1

    def __setitem__(self, port: str, value: int) -> None:
        place = self._places.get(port)
        if place is None or not place.is_input:
            place = self._place(
                port, "input", {k: v for k, v in self._places.items() if v.is_input}
            )
        vector, lsb, bits, _ = place
        if not -(1 << bits - 1) <= value < 1 << bits:
            raise HookError(f"{port} has {bits} bits, too few for {value:#x}")
        mask = (1 << bits) - 1 << lsb
        self._driven[vector] = self._driven[vector] & ~mask | value << lsb & mask
        self._vectors[vector].write(self._driven[vector])

    def unread(self) -> list[str]:
        """The wrapper's ports that nobody has looked at so far."""
        return [*self._unread.values()]

    @staticmethod
    def _place(port: str, kind: str, places: Mapping[str, SidebandBits]) -> SidebandBits:
        if port not in places:
            hint = (
                suggestion(port, places) or f"; there are: {', '.join(list(places)[:40]) or 'none'}"
            )
            raise HookError(f"no sideband {kind} {port!r}{hint}")
        return places[port]

    async def cycle(self, count: int = 1) -> None:
        await self._clocking.cycles(count)

    def clear(self) -> None:
        self._driven = dict(self._ties)
        for vector, value in self._ties.items():
            self._vectors[vector].write(value)


class _NoHooks:
    def __init__(self, pins: SidebandPins) -> None:
        pass


def load_hooks(design: Description) -> Any:
    """The `Hooks` class of the description's hooks file."""
    if design.hooks is None:
        return _NoHooks
    hooks = run_file(design.hooks, DescriptionError).get("Hooks")
    if not inspect.isclass(hooks):
        raise DescriptionError(f"{design.hooks}: it defines no class Hooks")
    return hooks


def check_hooks(design: Description, tell: Callable[[str], None]) -> None:
    """Before any build. A hook that is misspelt would otherwise just never be called."""
    hooks, required = load_hooks(design), _REQUIRED.get(design.role, ())
    problems = [
        f"role {design.role} needs the hook {name}" for name in required if not hasattr(hooks, name)
    ]
    if len(design.port_counts) > 1 and not hasattr(hooks, "configure"):
        problems.append("with several bifurcations, the hook configure must select one")
    for key in ("device", "auth", "shared_data"):
        if len({*getattr(design.tl, key)}) > 1 and not hasattr(hooks, "configure_tl"):
            problems.append(f"with several values of tl.{key}, the hook configure_tl must pick one")
    if len({*design.dl.device}) > 1 and not hasattr(hooks, "configure_dl"):
        problems.append("with several values of dl.device, the hook configure_dl must pick one")
    for name, method in inspect.getmembers(hooks, inspect.isfunction):
        if name in _HOOKS:
            if UNWRITTEN in method.__code__.co_consts:
                tell(f"{design.hooks}: the hook {name} is still to be written")
            if inspect.iscoroutinefunction(method) != (name in _ASYNC_HOOKS):
                problems.append(
                    f"the hook {name} must {'not ' * (name in _HOOKS_IN_RESET)}be async"
                )
        elif not name.startswith("_") and (hint := suggestion(name, _HOOKS)):
            tell(f"{design.hooks}: the suite has no hook {name}{hint}")
    if problems:
        raise DescriptionError("\n".join(f"{design.hooks or 'hooks'}: {each}" for each in problems))
