"""A design that does harm to its simulator, in the one case that uses tag 0x400."""

from pathlib import Path

from support.descriptions import edited

FOLDER = Path(__file__).parent.parent / "conformance/unruly"
MISDEEDS = {None: 0, "finish": 1, "fatal": 2, "error": 3, "crash": 4, "spin": 5}
VICTIM, BYSTANDER = "response_echoes_every_tag_bit", "response_echoes_every_id_bit"
BOTH = "response_echoes_every_*_bit"


def unruly_design(
    folder, misdeed=None, *, hook="pass", include=FOLDER / "include", hang_seconds=30
):
    (folder / "hooks.py").write_text(
        "class Hooks:\n"
        "    def __init__(self, pins):\n"
        f"        pins['misdeed_i'] = {MISDEEDS[misdeed]}\n"
        f"        {hook}\n"
    )
    path = edited(
        folder,
        ('"ual_completer"', '"unruly_completer"'),
        ('",\n]\nhooks = ', f'",\n"{FOLDER}/unruly_completer.sv"]\nhooks = "hooks.py"\n# '),
        ('bifurcations = ["x4", "x2", "x1"]', f'include_dirs = ["{include}"]\noptimise = false'),
        ("[upli]", f"[limits]\nhang_seconds = {hang_seconds}\n[upli]"),
    )
    return str(path)
