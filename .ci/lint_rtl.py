"""Verilator's -Wall lint on every reference design and variant.

With --errors-only, it is just whether Verilator accepts each design as it stands.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from ualink import rtl_models
from ualink.binding import load_description
from ualink.conformance.toolchain import ensure_toolchain

toolchain = ensure_toolchain(print)
is_thorough = "--errors-only" not in sys.argv


def is_clean(name: str, variant: str | None) -> bool:
    design = load_description(rtl_models.DESCRIPTIONS[name], variant)
    command = [
        str(toolchain.program),
        "--lint-only",
        "-Wall" if is_thorough else "-Wno-fatal",
        "--quiet",
    ]
    command += ["--top-module", design.top]
    command += [f"-G{parameter}='d{value}" for parameter, value in design.parameters.items()]
    command += map(str, design.sources)
    status = subprocess.run(command, env=toolchain.environment, check=False).returncode
    print(f"{name} {variant or 'default'}: {'FAILED' if status else 'clean'}", flush=True)
    return not status


with ThreadPoolExecutor(os.cpu_count()) as pool:
    lints = [
        pool.submit(is_clean, name, variant)
        for name, path in rtl_models.DESCRIPTIONS.items()
        for variant in (None, *load_description(path).variants)
        if is_thorough or not variant
    ]
sys.exit(not all(lint.result() for lint in lints))
