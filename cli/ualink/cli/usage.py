"""What a command's `--help` says besides its options: examples, and its exit statuses."""

import argparse
import shutil
import textwrap
from collections.abc import Sequence

A_RULE_WAS_BROKEN = "a rule was broken"


class _Formatter(argparse.RawDescriptionHelpFormatter):
    """Leaves the examples as they are, and breaks no flag or name at its hyphen."""

    def _split_lines(self, text: str, width: int) -> list[str]:
        return textwrap.wrap(text, width, break_on_hyphens=False)


def _wrapped(text: str) -> str:
    width = max(shutil.get_terminal_size().columns - 2, 40)
    return textwrap.fill(text, width, break_on_hyphens=False)


def add_command(
    commands: "argparse._SubParsersAction[argparse.ArgumentParser]", name: str, summary: str
) -> argparse.ArgumentParser:
    """It takes no abbreviated flags, since any later flag could change what one means."""
    description = _wrapped(f"{summary[0].upper()}{summary[1:]}.")
    return commands.add_parser(name, help=summary, description=description, allow_abbrev=False)


def explain(
    parser: argparse.ArgumentParser, examples: Sequence[str], *, fails: str = "", note: str = ""
) -> None:
    """`fails` says when the exit status is 1, for a command that judges something."""
    statuses = "; ".join(["0 all well", *[f"1 {fails}"] * bool(fails), "2 could not run"])
    shown = "\n".join(["examples:", *[f"  ualink {example}" for example in examples]])
    parts = _wrapped(note), shown, _wrapped(f"Exit status: {statuses}.")
    parser.formatter_class, parser.epilog = _Formatter, "\n\n".join(filter(None, parts))
