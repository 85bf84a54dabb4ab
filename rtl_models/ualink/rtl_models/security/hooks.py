"""Drives the straps and the register port of `ual_security`."""

from collections.abc import Sequence
from enum import IntEnum, auto

from ualink.rtl_models.sideband import Pins

_MODES = ("off", "encryption", "integrity")
_PRIVILEGES = ("untrusted", "trusted", "dsm")
_DIRECTIONS = ("tx", "rx")
_EVENTS = ("integrity", "expired", "stale", "invalid", "timeout")
_ID_BITS = 10


class _Op(IntEnum):
    """`op_e` of `ual_security_pkg`."""

    NONE = 0
    MODE = auto()
    ENABLE = auto()
    LOCK = auto()
    LOAD_KEY = auto()
    REVOKE_KEY = auto()
    ACTIVATE = auto()
    THRESHOLDS = auto()
    COUNT = auto()
    DERIVE = auto()
    KEY_STATE = auto()
    EVENTS = auto()


class Hooks:
    """What software can do to one security block, from one reset to the next."""

    def __init__(self, pins: Pins) -> None:
        self._pins = pins
        self._who = "trusted"

    def configure(self, ports: Sequence[int], accelerator_id: int) -> None:
        """Strap the Accelerator's ID. The block always has one port."""
        self._pins["accelerator_id_i"] = accelerator_id
        self._pins["reg_op_i"] = _Op.NONE.value

    async def set_mode(self, mode: str) -> None:
        """Choose "off", "encryption" or "integrity"."""
        await self._access(_Op.MODE, data=_MODES.index(mode))

    async def load_key(
        self, direction: str, peer: int, slot: int, key: bytes | None, active: bool
    ) -> None:
        """Load a master key, or with None make it invalid; then, if asked, make it active."""
        if key is None:
            await self._access(_Op.REVOKE_KEY, direction, peer, slot)
        else:
            await self._access(_Op.LOAD_KEY, direction, peer, slot, int.from_bytes(key, "little"))
        if active:
            await self._access(_Op.ACTIVATE, direction, peer, slot)

    async def set_thresholds(
        self, direction: str, peer: int, derived: int | None, master: int | None
    ) -> None:
        """Set when stream keys and the master key expire. None is not configured."""
        both = (master or 0) << 32 | (derived or 0)
        await self._access(_Op.THRESHOLDS, direction, peer, data=both)

    async def derive(self, direction: str, peer: int) -> None:
        """Start all three streams afresh from the active master key."""
        await self._access(_Op.DERIVE, direction, peer)

    async def enable(self, direction: str) -> None:
        """Let traffic through in one direction."""
        await self._access(_Op.ENABLE, direction)

    async def key_state(self, direction: str, peer: int) -> list[tuple[bool, bool]]:
        """(valid, active) for slots 0 and 1."""
        state = await self._access(_Op.KEY_STATE, direction, peer)
        return [(bool(state >> slot & 1), state >> 2 == slot) for slot in range(2)]

    async def security_events(self) -> set[tuple[str, int]]:
        """(kind, peer) of the events since the last call, as the security processor reads them."""
        events: set[tuple[str, int]] = set()
        while entry := await self._access(_Op.EVENTS, who="trusted"):
            kinds, peer = divmod(entry, 1 << _ID_BITS)
            events |= {(kind, peer) for bit, kind in enumerate(_EVENTS) if kinds >> bit & 1}
        return events

    async def set_count(self, direction: str, peer: int, stream: int, count: int) -> None:
        """Preset a stream's invocation count."""
        await self._access(_Op.COUNT, direction, peer, stream, count)

    async def act_as(self, who: str) -> None:
        """Make later calls as "untrusted" or "trusted" software, or as the "dsm"."""
        self._who = who

    async def lock(self) -> None:
        """Try to keep untrusted software from the mode."""
        await self._access(_Op.LOCK)

    async def is_locked(self) -> bool:
        """Whether the lock is set."""
        await self._pins.cycle()
        return bool(self._pins["locked_o"])

    async def _access(
        self,
        op: _Op,
        direction: str = "tx",
        peer: int = 0,
        index: int = 0,
        data: int = 0,
        *,
        who: str | None = None,
    ) -> int:
        pins = self._pins
        pins["reg_privilege_i"] = _PRIVILEGES.index(who or self._who)
        pins["reg_rx_i"] = _DIRECTIONS.index(direction)
        pins["reg_peer_i"] = peer
        pins["reg_index_i"] = index
        pins["reg_data_i"] = data
        pins["reg_op_i"] = op.value
        try:
            await pins.cycle()
            while not pins["reg_done_o"]:
                await pins.cycle()
        finally:
            pins["reg_op_i"] = _Op.NONE.value
        return pins["reg_data_o"]
