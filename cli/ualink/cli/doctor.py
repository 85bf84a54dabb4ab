"""`ualink doctor`"""

import argparse

from ualink.cli import common_options as common
from ualink.cli.endings import COULD_NOT_RUN
from ualink.cli.printing import print_json, tell
from ualink.cli.usage import explain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--install", action="store_true", help="install Verilator now, if it is missing"
    )
    common.add_json(parser, "the findings")
    explain(parser, ["doctor", "doctor --install"], note="A problem gives the exit status 2.")


def run(arguments: argparse.Namespace) -> int:
    from ualink.conformance.doctor import examine
    from ualink.conformance.toolchain import ensure_toolchain

    if arguments.install:
        ensure_toolchain(tell)
    findings = [finding._replace(remedy="") if finding.ok else finding for finding in examine()]
    if arguments.json:
        print_json([finding._asdict() for finding in findings])
    else:
        for subject, ok, detail, remedy in findings:
            print(f"{'ok' if ok else 'PROBLEM':<8}{subject:<11}{detail}")
            if remedy:
                print(f"{'':<19}{remedy}")
    return 0 if all(finding.ok for finding in findings) else COULD_NOT_RUN
