"""Verilator's -Wall lint on every reference design and variant."""

import subprocess
import sys

from ualink import rtl_models
from ualink.binding import load_description
from ualink.conformance.toolchain import ensure_toolchain

toolchain = ensure_toolchain(print)
failures = 0
for name, path in rtl_models.DESCRIPTIONS.items():
    for variant in (None, *load_description(path).variants):
        design = load_description(path, variant)
        command = [
            str(toolchain.program),
            "--lint-only",
            "-Wall",
            "--quiet",
            "--top-module",
            design.top,
        ]
        command += [f"-G{parameter}='d{value}" for parameter, value in design.parameters.items()]
        command += map(str, design.sources)
        status = subprocess.run(command, env=toolchain.environment, check=False).returncode
        print(f"{name} {variant or 'default'}: {'FAILED' if status else 'clean'}", flush=True)
        failures += bool(status)
sys.exit(bool(failures))
