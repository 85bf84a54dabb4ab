"""`ualink init`"""

import argparse
import shlex
from functools import partial
from pathlib import Path

from ualink.binding.description import Description, Role
from ualink.binding.literals import parameter_value
from ualink.cli import common_options as common
from ualink.cli.arguments import address_range, settings
from ualink.cli.printing import tell
from ualink.cli.usage import explain
from ualink.protocol import UalinkError
from ualink.protocol.wording import counted

_EXAMPLES = (
    "init --role completer --top my_top -f files.f --memory 0x0:64K -o mine.toml",
    "init --role tl --top my_tl my_pkg.sv my_tl.sv -o mine.toml",
)


def _window(text: str) -> tuple[int, int]:
    if ":" not in text and "-" not in text:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not BASE:SIZE or FIRST-LAST, as in 0x80000000:64K"
        )
    window = address_range(text)
    return window.start, window.stop - window.start


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, roles = parser.add_argument, [role.value for role in Role]
    many = partial(add, action="append", default=[])
    add("files", nargs="*", type=Path, metavar="FILE", help="source files, in order")
    what = f"what the design is: {', '.join(roles)}"
    add("--role", required=True, type=str.lower, choices=roles, metavar="ROLE", help=what)
    add("--top", required=True, metavar="MODULE", help="the top module")
    many("-f", "-F", dest="lists", type=Path, metavar="LIST", help="a .f file list")
    add("--working-dir", type=Path, metavar="DIR", help="what paths in the list are relative to")
    many("-I", dest="includes", type=Path, metavar="DIR", help="a folder of included files")
    common.add_macros_and_parameters(parser)
    memory = "where the memory of a completer or a pod is, as in 0x0:64K or 0x0-0xffff"
    many("--memory", type=_window, metavar="BASE:SIZE", help=memory)
    common.add_out(parser, "DESIGN.toml", "the description to write", required=True)
    add("--force", action="store_true", help="replace that file if it exists")
    explain(parser, _EXAMPLES)


def run(arguments: argparse.Namespace) -> int:
    from ualink.binding.starting import write_draft

    role = Role(arguments.role)
    if not arguments.files and not arguments.lists:
        raise UalinkError("Name the design's source files, or a list of them with -f.")
    if arguments.memory and role not in (Role.COMPLETER, Role.POD):
        raise UalinkError(f"--memory is for a completer or a pod, not a design of role {role}.")
    given = Description(
        format=1,
        role=role,
        top=arguments.top,
        clock=(),
        reset=(),
        file_lists=tuple(arguments.lists),
        working_dir=arguments.working_dir,
        sources=tuple(arguments.files),
        include_dirs=tuple(arguments.includes),
        defines={**settings(arguments.define)},
        parameters={k: parameter_value(v) for k, v in settings(arguments.parameter).items()},
    )
    draft = write_draft(given, arguments.memory, arguments.out, force=arguments.force, tell=tell)
    counts = f"{counted(draft.matched, 'signal')} matched, {draft.absent} absent"
    print(f"Wrote {arguments.out}: {counts}, {len(draft.unsettled)} to settle.")
    first = 'Fill in each "?" and read' if draft.unsettled else "Read"
    print(f"{first} it, then run: ualink conform {shlex.quote(str(arguments.out))}")
    return 0
