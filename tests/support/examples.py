"""The example designs, and edited copies of the scratchpad, which Icarus builds in a moment."""

import shutil
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent.parent / "examples"


def example(name):
    return EXAMPLES / name / f"{name}.toml"


def scratchpad(folder, *, rtl=(), keys=(), top="", more=""):
    """`rtl` and `keys` are swaps of text. `top` and `more` go around the description."""
    folder = shutil.copytree(EXAMPLES / "scratchpad", folder / "scratch pad")
    for file, swaps in (folder / "rtl/scratchpad.v", rtl), (folder / "scratchpad.toml", keys):
        text = file.read_text("utf-8")
        for old, new in swaps:
            assert text.count(old) == 1, old
            text = text.replace(old, new)
        file.write_text(text, "utf-8")
    file.write_text(f'simulator = "icarus"\n{top}\n{text}\n{more}', "utf-8")
    return file
