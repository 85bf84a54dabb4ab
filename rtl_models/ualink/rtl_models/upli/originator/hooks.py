"""Drives the sideband ports of `ual_originator` for the conformance suite."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from ualink.rtl_models.sideband import Pins

_READ = 0x03
_WRITE = 0x28
_ATOMIC_R = 0x30
_HAS_DATA = 0x20
_WORD_BYTES = 64
_WORD_ENABLES = (1 << _WORD_BYTES) - 1
_MOST_PIECES = 17
_CYCLES_PER_PIECE = 16  # Four beats, in one slot of four.
_HESITANT_COMMANDS = range(8, 40, 3)
"""After a reset the device is slow with these, to try its handshakes. Others go at full rate."""
_BIFURCATION = {1: 0, 2: 1, 4: 2}
_FLAGS = {
    "control_error": "drop_mode_o",
    "drop_mode": "drop_mode_o",
    "data_error": "data_error_o",
    "isolated": "isolated_o",
}


@dataclass
class _Command:
    """The caller's name for a command, and the buffer that its read data goes to."""

    number: int
    result: bytearray
    """It grows for a command whose Response may have any length."""


def _check_shape(cmd: int, size: int, data: bytes) -> None:
    """Refuse a command that the pins cannot express, or whose data would shift the stream."""
    if cmd in (_READ, _WRITE):
        if not 1 <= size <= 4096:
            raise ValueError(f"a read or write takes 1 to 4096 bytes, not {size}")
        lengths = [size if cmd == _WRITE else 0]
    else:
        if not 4 <= size <= 256:
            raise ValueError(f"command {cmd:#04x} takes a size of 4 to 256 bytes, not {size}")
        lengths = [64, 128, 192, 256] if cmd & _HAS_DATA else [0]
    if len(data) not in lengths:
        raise ValueError(f"command {cmd:#04x} takes a data length in {lengths}, not {len(data)}")


def _hesitation(count: int) -> int:
    """The cycles for which the device holds back a word of data, or leaves a completion waiting."""
    return 3 if count in _HESITANT_COMMANDS else 0


class Hooks:
    """Plays the device behind the command port, and management."""

    def __init__(self, pins: Pins) -> None:
        self._pins = pins
        self._free_ids = deque(range(pins.parameters["NumCommands"]))
        self._all_ids = cycle(range(pins.parameters["NumCommands"]))
        self._commands: dict[int, _Command] = {}
        self._holding = False
        self._issued = self._completed = 0

    def configure(self, ports: Sequence[int], accelerator_id: int) -> None:
        """Set the straps of the design's one station."""
        self._pins["bifurcation_i"] = _BIFURCATION[ports[0]]
        self._pins["acc_id_i"] = accelerator_id

    async def status(self, station: int) -> set[str]:
        """Return the names of the flags and modes that are set."""
        await self._pins.cycle()
        return {name for name, port in _FLAGS.items() if self._pins[port]}

    async def recover(self) -> None:
        """Clear the flags and end both modes. Requests that a mode left open end with CMPTO.

        The modes outlast this call if the clean-up never ends.
        """
        pins = self._pins
        pins["recover_i"] = 1
        await pins.cycle()
        pins["recover_i"] = 0
        await pins.cycle()
        for _ in range(pins.parameters["NumCommands"] * _MOST_PIECES * _CYCLES_PER_PIECE):
            if not pins["recovering_o"]:
                break
            await pins.cycle()

    async def set_watchdog(self, cycles: int) -> None:
        """Set how long a Request may stay open; 0 turns the watchdog off."""
        if not 0 <= cycles < 1 << 32:
            raise ValueError(f"the watchdog limit has 32 bits, which cannot hold {cycles}")
        self._pins["watchdog_limit_i"] = cycles
        await self._pins.cycle()

    async def hold_completions(self, held: bool) -> None:
        """Refuse completions, or take them again."""
        self._holding = held

    async def issue(
        self,
        number: int,
        *,
        cmd: int,
        dst: int,
        addr: int,
        size: int,
        data: bytes,
        enables: int,
        vc: int,
        attr: int,
        metadata: int,
        asi: int = 0,
    ) -> None:
        """Hand over one command, and return once the design has taken it and all of its data."""
        _check_shape(cmd, size, data)
        pins = self._pins
        result_bytes = {_READ: size, _ATOMIC_R: _WORD_BYTES}.get(cmd, 0)
        starts = deque(range(0, len(data), _WORD_BYTES))
        pins["cmd_code_i"] = cmd
        pins["cmd_dst_i"] = dst
        pins["cmd_addr_i"] = addr
        pins["cmd_size_i"] = size - 1
        pins["cmd_num_beats_i"] = len(starts) - 1 if starts and cmd != _WRITE else 0
        pins["cmd_vc_i"] = vc
        pins["cmd_asi_i"] = asi
        pins["cmd_attr_i"] = attr
        pins["cmd_meta_data_i"] = metadata

        # The first word goes along with the command, so that short writes keep the full rate.
        offering, pause = True, _hesitation(self._issued)
        self._issued += 1
        wait = pause
        while offering or starts:
            pins["cmd_valid_i"] = int(offering)
            if offering:
                # With none free, it tries those in use, which the design must make wait.
                command_id = self._free_ids[0] if self._free_ids else next(self._all_ids)
                pins["cmd_id_i"] = command_id
            giving = bool(starts) and not wait
            pins["wdata_valid_i"] = int(giving)
            if giving:
                word = data[starts[0] : starts[0] + _WORD_BYTES]
                pins["wdata_i"] = int.from_bytes(word, "little")
                pins["wdata_byte_en_i"] = (enables >> starts[0]) & _WORD_ENABLES
            await pins.cycle()
            if offering and pins["cmd_ready_o"]:
                offering = False
                self._commands[command_id] = _Command(number, bytearray(result_bytes))
                if command_id in self._free_ids:
                    self._free_ids.remove(command_id)
            wait = max(wait - 1, 0)
            if giving and pins["wdata_ready_o"]:
                starts.popleft()
                wait = pause
        pins["cmd_valid_i"] = 0
        pins["wdata_valid_i"] = 0

    async def completion(self) -> tuple[int | None, int, bytes, bool]:
        """Return the next finished command as (number, status, data, poisoned).

        Read data cannot be stalled, so a call must be under way in every cycle. The number is None
        if the design speaks of an ID that it was never given.
        """
        pins = self._pins
        wait = _hesitation(self._completed)
        self._completed += 1
        while True:
            pins["cpl_ready_i"] = ready = int(not wait and not self._holding)
            await pins.cycle()
            if pins["rdata_valid_o"]:
                if pins["rdata_id_o"] not in self._commands:
                    return None, 0, b"", False
                self._store_read_data()
            if wait:
                wait -= pins["cpl_valid_o"]
            elif ready and pins["cpl_valid_o"]:
                break
        pins["cpl_ready_i"] = 0
        if (command_id := pins["cpl_id_o"]) not in self._commands:
            return None, pins["cpl_status_o"], b"", False
        # The entry stays, so that a command which completes twice is reported twice.
        command = self._commands[command_id]
        if command_id not in self._free_ids:
            self._free_ids.append(command_id)
        poisoned = bool(pins["cpl_poisoned_o"])
        return command.number, pins["cpl_status_o"], bytes(command.result), poisoned

    def _store_read_data(self) -> None:
        pins = self._pins
        result = self._commands[pins["rdata_id_o"]].result
        position, size = pins["rdata_position_o"], pins["rdata_size_o"] + 1
        word = pins["rdata_o"].to_bytes(_WORD_BYTES, "little")
        result.extend(bytes(max(position - len(result), 0)))
        result[position : position + size] = word[:size]
