"""What the top module's ports and parameters really are, as slang reads them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyslang
from pyslang import ast, parsing, syntax

from ualink.binding.description import Description, DescriptionError


@dataclass(frozen=True)
class Slice:
    """A whole port, or a member or an element at any depth within it."""

    path: str
    port: str
    lsb: int
    bits: int
    is_input: bool


@dataclass(frozen=True)
class TopModule:
    ports: dict[str, Slice]
    slices: list[Slice]
    parameters: dict[str, int]
    files: list[Path]
    """Every file that was read, included ones too."""


def elaborate(design: Description) -> TopModule:
    preprocessing = parsing.PreprocessorOptions()
    preprocessing.predefines = ["VERILATOR", *[f"{k}={v}" for k, v in design.defines.items()]]
    preprocessing.additionalIncludePaths = list(design.include_dirs)
    compiling = ast.CompilationOptions()
    compiling.topModules = {design.top}
    compiling.paramOverrides = [f"{k}={literal(v)}" for k, v in design.parameters.items()]
    options = pyslang.Bag([preprocessing, compiling])
    sources = pyslang.SourceManager()
    tree = syntax.SyntaxTree.fromFiles([str(file) for file in design.sources], sources, options)
    if errors := [problem for problem in tree.diagnostics if problem.isError()]:
        report = pyslang.DiagnosticEngine.reportAll(sources, errors[:5])
        raise DescriptionError(f"The sources do not parse:\n{report.rstrip()}")
    compilation = ast.Compilation(options)
    compilation.addSyntaxTree(tree)
    tops = compilation.getRoot().topInstances
    if not tops:
        raise DescriptionError(f"top: the sources have no module {design.top}")
    body: Any = tops[0].body
    settable = {parameter.name for parameter in body.parameters if not parameter.isLocalParam}
    if unknown := [name for name in design.parameters if name not in settable]:
        raise DescriptionError(f"parameters: {design.top} has no {', '.join(unknown)}")
    slices = [piece for port in body.portList for piece in _port_slices(port)]
    paths = {sources.getFullPath(buffer) for buffer in sources.getAllBuffers()}
    return TopModule(
        {piece.port: piece for piece in slices if piece.path == piece.port},
        slices,
        {
            parameter.name: int(parameter.value.value)
            for parameter in body.parameters
            if isinstance(parameter, ast.ParameterSymbol)
            and isinstance(parameter.value.value, pyslang.SVInt)
            and not parameter.value.hasUnknown()
        },
        sorted(path for path in paths if path.is_file()),
    )


def literal(value: int) -> str:
    """A plain number has only 32 bits in SystemVerilog."""
    if abs(value) < 1 << 31:
        return str(value)
    return f"{'-' * (value < 0)}{max(value.bit_length() + 1, 64)}'sd{abs(value)}"


def _port_slices(port: Any) -> Iterator[Slice]:
    directions = ast.ArgumentDirection.In, ast.ArgumentDirection.Out
    if not (
        isinstance(port, ast.PortSymbol) and port.type.isIntegral and port.direction in directions
    ):
        raise DescriptionError(
            f"Port {port.name} is not an input or output of a packed type that the sources "
            "define, and only those can be bound"
        )
    is_input = port.direction == ast.ArgumentDirection.In
    for path, lsb, bits in _parts(port.name, port.type, 0):
        yield Slice(path, port.name, lsb, bits, is_input)


def _parts(path: str, kind: Any, lsb: int) -> Iterator[tuple[str, int, int]]:
    kind = kind.canonicalType
    yield path, lsb, kind.bitWidth
    if isinstance(kind, ast.PackedStructType):
        members: Any = kind
        for member in members:
            yield from _parts(f"{path}.{member.name}", member.type, lsb + member.bitOffset)
    elif isinstance(kind, ast.PackedArrayType) and kind.elementType.bitWidth > 1:
        span, stride = kind.range, kind.elementType.bitWidth
        for index in range(span.lower, span.upper + 1):
            place = abs(index - span.right)
            yield from _parts(f"{path}[{index}]", kind.elementType, lsb + place * stride)
