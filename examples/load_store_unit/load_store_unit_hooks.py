"""Plays the host and the software of load_store_unit."""

from typing import Any

ACC_ID, CONTROL, WATCHDOG, STATUS = range(4)
FLAGS = {"isolated": 1, "drop_mode": 2, "data_error": 3, "control_error": 6}
HOST_IDS = 16
WRITE = 0x28


class Hooks:
    def __init__(self, pins: Any) -> None:
        self.pins = pins
        self.accelerator_id = 0
        self.open: dict[int, tuple[int, int, int]] = {}
        """By host ID: the suite's number for the command, its first byte, and the bytes to read."""

    def configure(self, ports: list[int], accelerator_id: int) -> None:
        self.accelerator_id = accelerator_id

    async def initialise(self) -> None:
        await self._write(ACC_ID, self.accelerator_id)
        await self._write(CONTROL, 1)

    async def issue(
        self,
        number: int,
        *,
        cmd: int,
        dst: int,
        addr: int,
        size: int,
        data: bytes,
        vc: int,
        **_: int,
    ) -> None:
        pins = self.pins
        host_id = next(free for free in range(HOST_IDS) if free not in self.open)
        self.open[host_id] = number, addr % 256, 0 if cmd == WRITE else size
        pins["cmd.store"], pins["cmd.id"] = cmd == WRITE, host_id
        pins["cmd.dst"], pins["cmd.vc"] = dst, vc
        pins["cmd.addr"], pins["cmd.len_m1"] = addr, size - 1
        pins["cmd.data"] = int.from_bytes(data, "little") << 8 * (addr % 256)
        pins["cmd_valid"] = 1
        await pins.cycle()
        while not pins["cmd_ready"]:
            await pins.cycle()
        pins["cmd_valid"] = 0

    async def completion(self) -> tuple[int, int, bytes, bool]:
        pins = self.pins
        await pins.cycle()
        while not pins["rsp_valid"]:
            await pins.cycle()
        number, first, size = self.open.pop(pins["rsp.id"])
        data = pins["rsp.data"].to_bytes(256, "little")[first : first + size]
        return number, pins["rsp.status"], data, bool(pins["rsp.poison"])

    async def set_watchdog(self, cycles: int) -> None:
        await self._write(WATCHDOG, cycles)

    async def status(self, station: int) -> set[str]:
        self.pins["reg_addr"] = STATUS
        await self.pins.cycle()
        return {flag for flag, bit in FLAGS.items() if self.pins["reg_rdata"] >> bit & 1}

    async def recover(self) -> None:
        await self._write(STATUS, 0xFF)

    async def _write(self, register: int, value: int) -> None:
        pins = self.pins
        pins["reg_addr"], pins["reg_wdata"], pins["reg_write"] = register, value, 1
        await pins.cycle()
        pins["reg_write"] = 0
