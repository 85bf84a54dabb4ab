"""What is wrong with a description whose keys each have the right type."""

from collections.abc import Iterator
from itertools import pairwise

from ualink.binding.description import OPERATIONS, SECURITY_SIDES, Description, Role
from ualink.binding.flit_tables import DlFacts
from ualink.binding.literals import IDENTIFIER
from ualink.binding.packing import UNSETTLED
from ualink.protocol import UsageError
from ualink.protocol.tl.config import MAX_ROWS, MAX_WAYS
from ualink.protocol.upli.encodings import ADDRESS_BITS, ID_BITS, REGION_BYTES

MAX_STATIONS = 256
MAX_SOAK_TRANSACTIONS = 20_000

_TABLES = {
    Role.COMPLETER: ("upli",),
    Role.ORIGINATOR: ("upli",),
    Role.SWITCH_CORE: ("ingress", "egress"),
    Role.TL: ("ingress", "egress", "tx", "rx", "tl"),
    Role.DL: ("from_tl", "to_tl", "tx", "rx", "dl"),
    Role.STATION: ("ingress", "egress", "tx", "rx", "tl", "dl"),
    Role.SWITCH: ("tx", "rx", "tl", "dl"),
    Role.POD: ("tx", "rx", "accelerator_tx", "accelerator_rx", "tl", "dl"),
    Role.REDUCTION: ("ingress", "egress", "reduction"),
    Role.SECURITY: (*SECURITY_SIDES, "security"),
}
_JOBS_OF_HOOKS = {Role.ORIGINATOR: "start traffic", Role.SECURITY: "load keys"}
_BLANK = Description(1, Role.COMPLETER, "", (), ())


def contradictions(design: Description) -> Iterator[str]:
    of_interfaces = [name for table in design.interface_parameters.values() for name in table]
    for name in (design.top, *design.parameters, *of_interfaces, *design.defines):
        if not IDENTIFIER.fullmatch(name):
            yield f"{name!r} is not a SystemVerilog identifier"
    for key in ("clock", "reset", "bifurcations"):
        if not getattr(design, key):
            yield f"{key}: name at least one"
    role, is_switch = design.role, design.role.routes
    for table in sorted({name for names in _TABLES.values() for name in names} - {*_TABLES[role]}):
        if getattr(design, table) != getattr(_BLANK, table):
            own = ", ".join(f"[{name}]" for name in _TABLES[role])
            yield f"{table}: a design of role {role} has no such table, only {own}"
    for key, values in ("tl.device", design.tl.device), ("tl.auth", design.tl.auth):
        if not values:
            yield f"{key}: give at least one value"
    if role.has_links:
        yield from _link_problems(design)
    if role is Role.REDUCTION:
        yield from _engine_problems(design)
    if role is Role.SECURITY:
        yield from _security_problems(design)
    for plusarg in design.plusargs:
        if not plusarg.startswith("+"):
            yield f"plusargs: {plusarg!r} does not start with +"
    if design.stations != 1 and not is_switch:
        yield "stations: only a Switch has several"
    if design.dl.half_rate and design.dl.gbps == 100:
        yield "dl.half_rate: no link is slower than 100 Gb/s"
    ranges = {
        "reset_cycles": (design.reset_cycles, 1, 100_000),
        "accelerator_id": (design.accelerator_id or 0, 0, design.tl.accelerators - 1),
        "single_copy_atomic_bytes": (design.single_copy_atomic_bytes, 0, REGION_BYTES),
        "max_transfer_bytes": (design.max_transfer_bytes, REGION_BYTES, 1 << 16),
        "stations": (design.stations if is_switch else 2, 2, MAX_STATIONS),
        "table_entries": (design.table_entries, min(4 * design.stations, 1024), 1 << ID_BITS),
        "tl.cache_ways": (design.tl.cache_ways, 0, MAX_WAYS),
        "tl.accelerators": (design.tl.accelerators, 8, MAX_ROWS),
        "tl.flit_interval": (design.tl.flit_interval, 1, 16),
        "dl.flit_cycles": (design.dl.flit_cycles, 1, 1000),
        "dl.replay_flits": (design.dl.replay_flits, 1, 256),
        "dl.replay_limit": (design.dl.replay_limit, 1, 255),
        "dl.ack_timeout": (design.dl.ack_timeout, 0, (1 << 24) - 1),
        "dl.reset_retry": (design.dl.reset_retry, 0, 1 << 32),
        "dl.pending_follow_up": (design.dl.pending_follow_up, 0, 1 << 32),
        "dl.latency": (design.dl.latency, 2, 200),
        "dl.patience": (design.dl.patience, 16, 100_000),
        "dl.pacing_burst": (design.dl.pacing_burst, 1, 1000),
        "limits.reduction_values": (design.limits.reduction_values, 1, 4_000_000),
        "limits.soak_transactions": (design.limits.soak_transactions, 1, MAX_SOAK_TRANSACTIONS),
        "limits.stall_cycles": (design.limits.stall_cycles, 500, 1_000_000),
        "limits.hang_seconds": (design.limits.hang_seconds, 1, 86_400),
        "limits.watchdog_slack_cycles": (design.limits.watchdog_slack_cycles, 0, 100_000),
        "limits.passed_over": (design.limits.passed_over, 16, 1000),
    }
    for key, (value, least, most) in ranges.items():
        if not least <= value <= most:
            yield f"{key}: {value} is outside {least} to {most}"
    for op_type, name in (design.atomics or {}).items():
        if op_type not in range(32):
            yield f"atomics: OpType {op_type} is outside 0 to 31"
        if name.lower() not in OPERATIONS:
            yield f"atomics.{op_type}: {name!r} is none of {', '.join(OPERATIONS)}"


def wants_of_a_run(design: Description) -> Iterator[str]:
    yield from memory_problems(design)
    job = "program routes" if design.role.routes else _JOBS_OF_HOOKS.get(design.role)
    if job and design.hooks is None:
        yield f"hooks: a design of role {design.role} needs a hooks file, to {job}"
    if design.role is Role.SECURITY and design.security.profile:
        # Every simulation imports this module, and few need the ciphers.
        from ualink.protocol.security.profile_files import load_profile

        try:
            load_profile(design.security.profile)
        except UsageError as error:
            yield f"security.profile: {error}"


def _link_problems(design: Description) -> Iterator[str]:
    role, ports = design.role, design.port_counts
    if role in (Role.DL, Role.POD) and ports != [1]:
        yield f'bifurcations: a {role} has one port to a station, so only "x4"'
    elif role is not Role.DL and design.dl.gbps < 400:
        yield "dl.gbps: a whole station runs at 800 or 400"
    if not design.dl.device:
        yield "dl.device: give at least one value"
    elif role is not Role.DL and design.dl.device != DlFacts.device:
        yield f"dl.device: only a lone DL has this key{'' if role.routes else '; use tl.device'}"
    if design.tl.link_up:
        yield "tl.link_up: above a DL this is inside the design; tx.link_up names the DL's output"
    if role is Role.POD and design.tl.auth != (False,):
        yield "tl.auth: a pod is tested without AuthTags"


def _engine_problems(design: Description) -> Iterator[str]:
    if design.reduction is None:
        yield "reduction: this table is required, with groups, members, quota and timeout_cycles"
        return
    yield from design.reduction.problems()
    if design.table_entries <= design.stations * max(design.port_counts, default=1):
        yield "table_entries: the engine needs an ID besides one for each port"


def _security_problems(design: Description) -> Iterator[str]:
    yield from design.security.problems()
    for each in design.interfaces:
        if UNSETTLED in (each.binding.inputs, each.binding.outputs):
            yield f'{each.table}: inputs or outputs is still "{UNSETTLED}"'
    if design.port_counts != [1]:
        yield 'bifurcations: a security block is tested on one port, so only "x4"'
    if design.accelerator_id is not None:
        yield "accelerator_id: three copies of a security block meet, so its ID cannot be fixed"


def memory_problems(design: Description) -> Iterator[str]:
    for window in design.memory:
        if window.base % REGION_BYTES or window.size % REGION_BYTES or window.size <= 0:
            yield f"memory: the window at {window.base:#x} must start and end on multiples of 256"
        if not 0 <= window.base <= (1 << ADDRESS_BITS) - window.size:
            yield f"memory: the window at {window.base:#x} leaves the 57-bit address space"
    for low, high in pairwise(sorted(design.memory, key=lambda window: window.base)):
        if low.base + low.size > high.base:
            yield f"memory: the windows at {low.base:#x} and {high.base:#x} overlap"
    usable = any(window.status == "okay" and window.size >= 4096 for window in design.memory)
    if design.role in (Role.COMPLETER, Role.POD) and not usable:
        yield f"memory: a {design.role} needs a [[memory]] window of 4096 bytes or more to test in"
