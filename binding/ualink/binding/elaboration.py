"""What the top module's ports and parameters really are, as slang reads them."""

import shlex
from typing import Any, NamedTuple

import pyslang
from pyslang import ast, driver, syntax

from ualink.binding.description import Description
from ualink.binding.errors import DescriptionError, suggestion
from ualink.binding.literals import Value, literal
from ualink.binding.port_reading import read_ports
from ualink.binding.ports import Port, Slice, TopModule

NOT_HDL_SUFFIXES = (".vlt", ".c", ".cc", ".cpp", ".cxx", ".o", ".a", ".so")

_PREDEFINED = {"verilator": "VERILATOR", "icarus": "__ICARUS__"}
_PROBE = "ualink_probe"
_ERRORS_SHOWN = 5


class Compiled(NamedTuple):
    """The body lives only as long as the other two."""

    slang: driver.Driver
    compilation: Any
    body: Any
    syntax_errors: str


def compile_top(design: Description) -> Compiled:
    slang = _parsed(design)
    errors = [each for tree in slang.syntaxTrees for each in tree.diagnostics if each.isError()]
    report = pyslang.DiagnosticEngine.reportAll(slang.sourceManager, errors[:_ERRORS_SHOWN])
    syntax_errors = report and f"The sources do not parse:\n{report.rstrip()}"
    compilation = slang.createCompilation()
    body = _top_body(compilation, design, syntax_errors)
    _check_parameters("parameters", design.top, body, design.parameters)
    if design.interface_parameters:
        body, compilation = _probed(slang, design, body, _ports_of(body, syntax_errors)[0])
    return Compiled(slang, compilation, body, syntax_errors)


def _ports_of(body: Any, syntax_errors: str) -> tuple[list[Port], dict[str, Slice]]:
    try:
        return read_ports(body)
    except DescriptionError as error:
        raise DescriptionError(f"{error}\n{syntax_errors}".rstrip()) from None


def elaborate(design: Description) -> TopModule:
    slang, compilation, body, syntax_errors = compile_top(design)
    ports, slices = _ports_of(body, syntax_errors)
    sources = slang.sourceManager
    paths = {buffer: sources.getFullPath(buffer) for buffer in sources.getAllBuffers()}
    files = {buffer: path for buffer, path in paths.items() if path.is_file()}
    packages: Any = compilation.getPackages()
    named = {*design.sources, *design.library_files}
    return TopModule(
        design.top,
        ports,
        slices,
        {
            parameter.name: int(parameter.value.value)
            for parameter in body.parameters
            if isinstance(parameter, ast.ParameterSymbol)
            and isinstance(parameter.value.value, pyslang.SVInt)
            and not parameter.value.hasUnknown()
        },
        sorted(set(files.values())),
        [
            path
            for buffer, path in files.items()
            if path not in named and not sources.getIncludedFrom(buffer)
        ],
        [
            f"{package.name}::{member.name}"
            for package in packages
            for member in package
            if isinstance(member, ast.TypeAliasType)
        ],
        syntax_errors,
    )


def overrides(parameters: dict[str, Value]) -> str:
    """What follows a module's name where it is instantiated."""
    settings = ", ".join(f".{name}({literal(value)})" for name, value in parameters.items())
    return settings and f" #({settings})"


def _parsed(design: Description) -> driver.Driver:
    words = ["slang", "--single-unit", "--libraries-inherit-macros", "--threads=1", "--compat=all"]
    words += ["--timescale=1ps/1ps", "--top", design.top]
    for name in filter(None, [_PREDEFINED.get(design.simulator)]):
        words += ["-D", name]
    for name, value in design.defines.items():
        words += ["-D", f"{name}={value}"]
    for name, setting in design.parameters.items():
        words += ["-G", f"{name}={literal(setting)}"]
    # Verilator looks in both kinds of folder for both kinds of file.
    for folder in (*design.include_dirs, *design.library_dirs):
        words += ["-I", str(folder)]
    slang = driver.Driver()
    slang.addStandardArgs()
    loader = slang.sourceLoader
    for source in design.sources:
        if source.suffix not in NOT_HDL_SUFFIXES:
            loader.addFiles(str(source))
    for library in design.library_files:
        loader.addLibraryFiles("library", str(library))
    for folder in (*design.library_dirs, *design.include_dirs):
        loader.addSearchDirectories(str(folder))
    for extension in design.library_extensions:
        loader.addSearchExtension(extension)
    if not loader.hasFiles:
        raise DescriptionError("sources: there is no Verilog or SystemVerilog among them")
    if not (slang.parseCommandLine(shlex.join(words)) and slang.processOptions()):
        raise DescriptionError("The macros or parameters cannot be read")
    if not slang.parseAllSources():
        raise DescriptionError("\n".join(["The sources cannot be read:", *loader.errors]))
    return slang


def _top_body(compilation: Any, design: Description, syntax_errors: str) -> Any:
    if tops := compilation.getRoot().topInstances:
        return tops[0].body
    modules = [definition.name for definition in compilation.getDefinitions()]
    if design.top in modules:
        problem = f"parameters: {design.top} has one with no default; give it a value"
    else:
        problem = f"top: the sources have no module {design.top}{suggestion(design.top, modules)}"
    raise DescriptionError(f"{problem}\n{syntax_errors}".rstrip())


def _check_parameters(key: str, owner: str, body: Any, given: dict[str, Value]) -> None:
    settable = [parameter.name for parameter in body.parameters if not parameter.isLocalParam]
    if unknown := [name for name in given if name not in settable]:
        hint = suggestion(unknown[0], settable)
        raise DescriptionError(f"{key}: {owner} has no {', '.join(unknown)}{hint}")


def _probed(slang: Any, design: Description, body: Any, ports: list[Port]) -> tuple[Any, Any]:
    """An interface's parameters belong to its instance, so this elaborates a module with some."""
    buses = {port.name: port for port in ports if port.interface}
    for name, given in design.interface_parameters.items():
        if name not in buses:
            raise DescriptionError(
                f"interface_parameters: {design.top} has no interface port {name}"
                + suggestion(name, buses)
            )
        instance = body.findPort(name).connection[0]
        while isinstance(instance, ast.InstanceArraySymbol):
            instance = instance.elements[0]
        _check_parameters(
            f"interface_parameters.{name}", buses[name].interface, instance.body, given
        )
    lines = [f"module {_PROBE};"]
    for bus in buses.values():
        settings = overrides(design.interface_parameters.get(bus.name, {}))
        lines.append(f"\\{bus.interface} {settings} {bus.net} {bus.dimensions} ();")
    connections = ", ".join(f".\\{bus.name} ({bus.net})" for bus in buses.values())
    lines.append(f"{design.top}{overrides(design.parameters)} dut ({connections}); endmodule")
    options = ast.CompilationOptions()
    options.topModules = {_PROBE}
    compilation = ast.Compilation(pyslang.Bag([options]))
    probe = syntax.SyntaxTree.fromText("\n".join(lines), slang.sourceManager)
    for tree in (*slang.syntaxTrees, probe):
        compilation.addSyntaxTree(tree)
    top: Any = compilation.getRoot().topInstances[0]
    return top.body.find("dut").body, compilation
