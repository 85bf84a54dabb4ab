"""Signals in a simulator, as unsigned integers."""

import ctypes
from collections.abc import Callable
from functools import cached_property
from typing import Any

_KNOWN = str.maketrans("LHXZUW-xz", "010000000")
_UNKNOWN = str.maketrans("1LHXZUW-xz", "0001111111")


class Vector:
    """X and Z read as 0. A write lands after the clock's edge."""

    unknown = 0
    """Which bits of the latest reading were X or Z."""

    def read(self) -> int:
        raise NotImplementedError

    def write(self, value: int) -> None:
        raise NotImplementedError


class TextVector(Vector):
    """One that the simulator gives as a string of bits."""

    def __init__(self, read: Callable[[], str], write: Callable[[int], None]) -> None:
        self._read, self._write = read, write
        self._text, self._value = "", 0

    @classmethod
    def of(cls, handle: Any) -> "TextVector":
        return cls(lambda: str(handle.value), lambda value: setattr(handle, "value", value))

    def read(self) -> int:
        if (text := self._read()) != self._text:
            self._text, self.unknown = text, 0
            try:
                self._value = int(text, 2)
            except ValueError:
                self.unknown = int(text.translate(_UNKNOWN), 2)
                self._value = int(text.translate(_KNOWN), 2)
        return self._value

    def write(self, value: int) -> None:
        self._write(value)


class _MemoryVector(Vector):
    """A port of a Verilated model, reached in its memory. VPI would go a bit at a time."""

    def __init__(self, program: ctypes.CDLL, name: str, bits: int) -> None:
        program.ualink_pin.restype = program.ualink_shadow.restype = ctypes.c_void_p
        self._program, self._bits, self._size = program, bits, (bits + 7) // 8
        self._pin = (ctypes.c_char * self._size).from_address(program.ualink_pin(name.encode()))
        self._raw, self._value = b"", 0

    @cached_property
    def _shadow(self) -> "ctypes.Array[ctypes.c_char]":
        address = self._program.ualink_shadow(self._pin, ctypes.c_size_t(self._size))
        return (ctypes.c_char * self._size).from_address(address)

    def read(self) -> int:
        if (raw := self._pin.raw) != self._raw:
            self._raw, self._value = raw, int.from_bytes(raw, "little")
        return self._value

    def write(self, value: int) -> None:
        if value >> self._bits:
            raise ValueError(f"{value:#x} does not fit in {self._bits} bits")
        self._shadow.raw = value.to_bytes(self._size, "little")


def wrapper_port(dut: Any, name: str) -> Vector:
    program = ctypes.CDLL(None)
    if hasattr(program, "ualink_pin"):
        return _MemoryVector(program, name, len(dut[name]))
    return TextVector.of(dut[name])
