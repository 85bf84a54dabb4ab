"""Takes the ports that slang found apart."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from pyslang import ast

from ualink.binding.errors import DescriptionError
from ualink.binding.ports import Port, Slice, Terminal

MAX_SLICES = 500_000

_IS_INPUT = {ast.ArgumentDirection.In: True, ast.ArgumentDirection.Out: False}


def read_ports(body: Any) -> tuple[list[Port], dict[str, Slice]]:
    ports = [Port(symbol.name, f"port_{index}") for index, symbol in enumerate(body.portList)]
    everything = (
        piece
        for port, symbol in zip(ports, body.portList, strict=True)
        for piece in _slices_of(port, symbol)
    )
    slices = {piece.path: piece for piece in islice(everything, MAX_SLICES + 1)}
    if len(slices) > MAX_SLICES:
        raise DescriptionError(f"The ports have more than {MAX_SLICES:,} members and elements")
    return ports, slices


def _slices_of(port: Port, symbol: Any) -> Iterator[Slice]:
    if isinstance(symbol, ast.InterfacePortSymbol):
        yield from _interface(port, symbol)
    elif not isinstance(symbol, ast.PortSymbol) or symbol.direction not in _IS_INPUT:
        port.unusable = "is neither an input nor an output"
    else:
        element: Any = symbol.type.canonicalType
        while isinstance(element, ast.FixedSizeUnpackedArrayType):
            port.dimensions += f"[{element.range.left}:{element.range.right}]"
            element = element.elementType.canonicalType
        if element.isError:
            port.unusable = "has a type that the sources do not define"
        elif not element.isIntegral:
            port.unusable = "is not of a packed type"
        else:
            port.bits = element.bitWidth
            whole = Terminal(port.name, port.net, 0, _IS_INPUT[symbol.direction], True)
            yield from _unpacked(whole, symbol.type)


def _interface(port: Port, symbol: Any) -> Iterator[Slice]:
    if symbol.interfaceDef is None or symbol.connection[0] is None:
        raise DescriptionError(f"Port {port.name} is of no interface that the sources define")
    port.interface, port.net = symbol.interfaceDef.name, port.net.replace("port", "bus")
    (instance, modport), indices = symbol.connection, [""]
    for span in symbol.declaredRange or ():
        port.dimensions += f"[{span.left}:{span.right}]"
        indices = [f"{outer}[{n}]" for outer in indices for n in range(span.lower, span.upper + 1)]
    while isinstance(instance, ast.InstanceArraySymbol):
        instance = instance.elements[0]
    body = instance.body
    port.type_parameters = [
        each.name
        for each in body.parameters
        if isinstance(each, ast.TypeParameterSymbol) and not each.isLocalParam
    ]
    for number, pin in enumerate(body.portList):
        if isinstance(pin, ast.PortSymbol) and _IS_INPUT.get(pin.direction) and pin.type.isIntegral:
            path, net = f"{port.name}.{pin.name}", f"{port.net}_{number}"
            port.pins[pin.name] = Terminal(path, net, pin.type.bitWidth, True, True)
            yield from _packed(path, port.pins[pin.name], pin.type, 0)
    modport = modport or (body.find(symbol.modport) if symbol.modport else None)
    for index in indices:
        yield from _members(port.name + index, port.net + index, body, modport)


def _members(path: str, net: str, body: Any, modport: Any) -> Iterator[Slice]:
    listed = {each.name: each for each in modport or () if isinstance(each, ast.ModportPortSymbol)}
    has_logic = any(
        isinstance(each, ast.ContinuousAssignSymbol | ast.ProceduralBlockSymbol) for each in body
    )
    own_ports = {pin.name for pin in body.portList}
    for member in body:
        if member.name in own_ports or (modport and member.name not in listed):
            continue
        inner_path, inner_net = f"{path}.{member.name}", f"{net}.\\{member.name} "
        if isinstance(member, ast.InstanceSymbol | ast.InstanceArraySymbol):
            yield from _nested(inner_path, inner_net, member)
        elif isinstance(member, ast.VariableSymbol | ast.NetSymbol):
            is_input = _IS_INPUT.get(listed[member.name].direction) if modport else None
            free = bool(is_input) and not has_logic and member.initializer is None
            yield from _unpacked(Terminal(inner_path, inner_net, 0, is_input, free), member.type)


def _nested(path: str, net: str, instance: Any) -> Iterator[Slice]:
    if isinstance(instance, ast.InstanceArraySymbol):
        for index, element in enumerate(instance.elements, instance.range.lower):
            yield from _nested(f"{path}[{index}]", f"{net}[{index}]", element)
    else:
        yield from _members(path, net, instance.body, None)


def _unpacked(whole: Terminal, kind: Any) -> Iterator[Slice]:
    kind = kind.canonicalType
    if isinstance(kind, ast.FixedSizeUnpackedArrayType):
        for index in range(kind.range.lower, kind.range.upper + 1):
            element = replace(whole, path=f"{whole.path}[{index}]", net=f"{whole.net}[{index}]")
            yield from _unpacked(element, kind.elementType)
    elif kind.isIntegral:
        yield from _packed(whole.path, replace(whole, bits=kind.bitWidth), kind, 0)


def _packed(path: str, terminal: Terminal, kind: Any, lsb: int) -> Iterator[Slice]:
    kind = kind.canonicalType
    span = kind.fixedRange
    yield Slice(path, terminal, lsb, kind.bitWidth, span.left, span.right)
    if isinstance(kind, ast.PackedStructType | ast.PackedUnionType):
        members: Any = kind
        for member in members:
            yield from _packed(
                f"{path}.{member.name}", terminal, member.type, lsb + member.bitOffset
            )
    elif isinstance(kind, ast.PackedArrayType) and (stride := kind.elementType.bitWidth) > 1:
        for index in range(span.lower, span.upper + 1):
            at = lsb + abs(index - span.right) * stride
            yield from _packed(f"{path}[{index}]", terminal, kind.elementType, at)
