"""Numbers as engineers type them, and values as SystemVerilog reads them."""

import re

IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
MAX_LITERAL_BITS = 1 << 16

Value = int | float | str
"""A parameter's value. Text is a SystemVerilog number, a `package::name`, or else a string."""

_BASED = re.compile(r"(\d{1,5})?\s*'s?([bodh])\s*([0-9a-f][0-9a-f_]*)", re.IGNORECASE)
_SCALED = re.compile(r"(\d{1,20})\s*([kmgt])(?:i?b)?", re.IGNORECASE)
_SCOPED = re.compile(rf"{IDENTIFIER.pattern}::{IDENTIFIER.pattern}")
_RADIX = {"b": 2, "o": 8, "d": 10, "h": 16}


def sized_number(text: str) -> tuple[int, int | None] | None:
    """The value of 12, 0xC, 4'hc or 64K, and its width if it states one. None for other text."""
    text = text.strip()
    try:
        if based := _BASED.fullmatch(text):
            value = int(based[3].replace("_", ""), _RADIX[based[2].lower()])
            bits = int(based[1]) if based[1] else None
            fits = bits is None or (value.bit_length() <= bits and 0 < bits <= MAX_LITERAL_BITS)
            return (value, bits) if fits else None
        if scaled := _SCALED.fullmatch(text):
            return int(scaled[1]) << 10 * (1 + "kmgt".index(scaled[2].lower())), None
        return int(text, 10 if text.isdecimal() else 0), None
    except ValueError:
        return None


def number(text: str) -> int | None:
    parsed = sized_number(text)
    return parsed[0] if parsed else None


def parameter_value(text: str) -> Value:
    """From a command line, where a string may come in quotes and a number is never in any."""
    if re.fullmatch(r"-?\d[\d_]*|0[xX][0-9a-fA-F_]+", text) and (value := number(text)) is not None:
        return value
    if re.fullmatch(r"-?\d+\.\d+(e-?\d{1,2})?", text):
        return float(text)
    return text.removeprefix('"').removesuffix('"')


def literal(value: Value) -> str:
    """Whatever the value holds, this is one constant in HDL."""
    if isinstance(value, float):
        return repr(value)
    if isinstance(value, int):
        if abs(value) < 1 << 31:
            return str(value)
        # A plain number has only 32 bits.
        return f"{'-' * (value < 0)}{max(value.bit_length() + 1, 64)}'sh{abs(value):x}"
    if (_BASED.fullmatch(value) and sized_number(value)) or _SCOPED.fullmatch(value):
        return "".join(value.split())
    plain = frozenset(range(0x20, 0x7F)) - frozenset(b'"\\`')
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in value.encode()) + '"'
