"""Sizes, commands, message types and status codes (2.7.4.6, 2.7.4.7, 2.7.5.1, 2.7.6.1)."""

from enum import IntEnum

ADDRESS_BITS = 57
ID_BITS = 10
TAG_BITS = 11
IDS, TAGS = 1 << ID_BITS, 1 << TAG_BITS
VIRTUAL_CHANNELS = 4
BEAT_BYTES = 64
REGION_BYTES = 256
"""No Request crosses a multiple of this, and ordering is kept within it."""

PORTS_BY_BIFURCATION = {"x4": 1, "x2": 2, "x1": 4}
BIFURCATION_BY_PORTS = {ports: name for name, ports in PORTS_BY_BIFURCATION.items()}


class Command(IntEnum):
    READ = 0x03
    WRITE = 0x28
    WRITE_FULL = 0x29
    MESSAGE = 0x2A
    ATOMIC_R = 0x30
    ATOMIC_NR = 0x32


class Message(IntEnum):
    """The type of a UPLI Write Message, which travels in ReqMetaData."""

    NOP = 0x00
    KEY_ROLL_REQ = 0x01
    KEY_ROLL_RD_RSP = 0x02
    KEY_ROLL_WR_RSP = 0x03


class Status(IntEnum):
    OKAY = 0
    TARGET_ABORT = 2
    DECODE_ERROR = 3
    PROTECTION_VIOLATION = 6
    CMPTO = 8
    ISOLATE = 15


# Plain names for the hot paths: a member looked up on its enum costs several times more.
READ, WRITE, WRITE_FULL, MESSAGE, ATOMIC_R, ATOMIC_NR = Command
ISOLATE = Status.ISOLATE

CARRIES_DATA = 0x20
"""The ReqCmd bit that says that OrigData comes along."""

VENDOR_READS = range(0x08, 0x10)
VENDOR_WRITES = range(0x2C, 0x30)
VENDOR_ATOMICS = range(0x3C, 0x40)
VENDOR_MESSAGES = range(0xF0, 0x100)
VENDOR_COMMANDS = frozenset((*VENDOR_READS, *VENDOR_WRITES, *VENDOR_ATOMICS))
LEGAL_COMMANDS = VENDOR_COMMANDS | set(Command)
WRITES = frozenset((WRITE, WRITE_FULL))
ATOMICS = frozenset((ATOMIC_R, ATOMIC_NR))
MEMORY_COMMANDS = WRITES | ATOMICS | {READ}
STANDARD_MESSAGES = frozenset(Message)
RESPONSE_STATUSES = frozenset(Status) - {ISOLATE}

ELEMENT_BYTES = (4, 8, 2, 1)
"""An Atomic's element size for each OpSize (Table 2-5)."""

_COMMAND_NAMES: dict[int, str] = {
    READ: "Read",
    WRITE: "Write",
    WRITE_FULL: "WriteFull",
    MESSAGE: "Message",
    ATOMIC_R: "AtomicR",
    ATOMIC_NR: "AtomicNR",
}
_STATUS_NAMES: dict[int, str] = {status: status.name.replace("_", " ") for status in Status}


def command_name(cmd: int) -> str:
    kind = "vendor" if cmd in VENDOR_COMMANDS else "reserved"
    return _COMMAND_NAMES.get(cmd) or f"{kind} command {cmd:#04x}"


def status_name(status: int) -> str:
    return _STATUS_NAMES.get(status) or f"status {status}"
