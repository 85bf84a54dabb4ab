"""The ways in which a piece of RTL is changed. None alters an expression's width or sign."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

Kind = Literal["operator", "constant", "condition", "stuck-bit", "dropped", "off-by-one"]


class Change(NamedTuple):
    ways: int
    make: Callable[[int, str], tuple[str | None, str]]
    """From the number of a way and the original: the new text, and the change in words."""


class Site(NamedTuple):
    file: Path
    start: int
    end: int
    kind: Kind
    change: Change


_BINARY = {
    "Add": ("+", "-"),
    "Subtract": ("-", "+"),
    "Multiply": ("*", "+"),
    "Divide": ("/", "%"),
    "Mod": ("%", "/"),
    "BinaryAnd": ("&", "|", "^"),
    "BinaryOr": ("|", "&", "^"),
    "BinaryXor": ("^", "|", "&"),
    "LogicalAnd": ("&&", "||"),
    "LogicalOr": ("||", "&&"),
    "Equality": ("==", "!=", "<=", ">="),
    "Inequality": ("!=", "==", "<", ">"),
    "CaseEquality": ("===", "!=="),
    "CaseInequality": ("!==", "==="),
    "LessThan": ("<", ">", ">="),
    "LessThanEqual": ("<=", ">", ">="),
    "GreaterThan": (">", "<", "<="),
    "GreaterThanEqual": (">=", "<", "<="),
    "LogicalShiftLeft": ("<<", ">>"),
    "LogicalShiftRight": (">>", "<<"),
    "ArithmeticShiftLeft": ("<<<", ">>>"),
    "ArithmeticShiftRight": (">>>", "<<<"),
}
_UNARY = {
    "LogicalNot": ("!", "|"),
    "BitwiseNot": ("~", "+"),
    "Minus": ("-", "+"),
    "BitwiseAnd": ("&", "|"),
    "BitwiseOr": ("|", "&"),
    "BitwiseXor": ("^", "|", "~^"),
    "BitwiseNand": ("~&", "&"),
    "BitwiseNor": ("~|", "|"),
    "BitwiseXnor": ("~^", "^"),
}
_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}


def _one_of(*options: tuple[str | None, str]) -> Change:
    return Change(len(options), lambda way, _: options[way])


def _one(is_signed: bool) -> str:
    return "2'sd1" if is_signed else "1'b1"


def of_operator(name: str, operands: Sequence[str], signed: bool) -> Iterator[tuple[Kind, Change]]:
    """`name` is slang's."""

    def swapped(old: str, *others: str) -> Change:
        *left, right = [f"({operand})" for operand in operands]
        texts = [" ".join([*left, new, right]) for new in others]
        is_lost = old in ("!", "~", "-") and not left
        words = [f"without its {old}" if is_lost else f"{old} becomes {new}" for new in others]
        return _one_of(*zip(texts, words, strict=True))

    if spellings := (_UNARY if len(operands) == 1 else _BINARY).get(name):
        yield "operator", swapped(*spellings)
        if spellings[0] in _BOUNDARIES:
            yield "off-by-one", swapped(spellings[0], _BOUNDARIES[spellings[0]])
        elif name in ("Add", "Subtract"):
            yield "off-by-one", one_off(signed)


def one_off(is_signed: bool) -> Change:
    def make(way: int, original: str) -> tuple[str, str]:
        return f"({original}) {'+-'[way]} {_one(is_signed)}", f"{('plus', 'minus')[way]} 1"

    return Change(2, make)


def flipped(bits: int, is_signed: bool) -> Change:
    def make(bit: int, original: str) -> tuple[str, str]:
        return f"({original}) ^ ({_one(is_signed)} << {bit})", f"bit {bit} flipped"

    return Change(bits, make)


def stuck(bits: int, is_signed: bool) -> Change:
    def make(way: int, original: str) -> tuple[str, str]:
        bit, level = divmod(way, 2)
        text = f"({original}) {('& ~', '| ')[level]}({_one(is_signed)} << {bit})"
        return text, f"bit {bit} stuck at {level}"

    return Change(2 * bits, make)


def _condition(way: int, original: str) -> tuple[str, str]:
    return [("1'b0", "never true"), ("1'b1", "always true"), (f"!({original})", "negated")][way]


condition = Change(3, _condition)
dropped_statement = _one_of((None, "dropped"))
undriven = Change(1, lambda _, original: (f"({original}) ^ ({original})", "left undriven, as 0"))
