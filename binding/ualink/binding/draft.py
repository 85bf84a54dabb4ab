"""The text of a drafted description, and a tally of how complete it is."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field

import tomlkit

from ualink.binding.description import Role


@dataclass
class Draft:
    lines: list[str] = field(default_factory=list)
    matched: int = 0
    absent: int = 0
    better_role: Role | None = None
    unsettled: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines) + "\n"

    def key(self, name: str, value: object, comment: str = "") -> None:
        written = value if isinstance(value, Raw) else tomlkit.item(value).as_string()
        if isinstance(value, list) and len(written) > 80:
            items = tomlkit.array()
            items.extend(value)
            written = items.multiline(True).as_string()
        remark = comment and f"  # {' '.join(comment.split())}"
        self.lines.append(f"{tomlkit.key(name).as_string()} = {written}{remark}")

    def comment(self, text: str) -> None:
        self.lines += textwrap.wrap(text, 100, initial_indent="# ", subsequent_indent="# ")


class Raw(str):
    """TOML as it is to be written."""


def inline(values: Mapping[str, object]) -> Raw:
    table = tomlkit.inline_table()
    table.update(values)
    return Raw(table.as_string())
