"""`ualink doctor`"""

import argparse
import json
import sys

from ualink.cli.main import COULD_NOT_RUN


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--install", action="store_true", help="install Verilator now, if it is missing"
    )
    parser.add_argument("--json", action="store_true", help="print a JSON list")


def run(arguments: argparse.Namespace) -> int:
    from ualink.conformance.doctor import examine
    from ualink.conformance.toolchain import ensure_toolchain

    if arguments.install:
        ensure_toolchain(lambda text: print(text, file=sys.stderr))
    findings = [finding._replace(remedy="") if finding.ok else finding for finding in examine()]
    if arguments.json:
        print(json.dumps([finding._asdict() for finding in findings], indent=1))
    else:
        for subject, ok, detail, remedy in findings:
            print(f"{'ok' if ok else 'PROBLEM':<8}{subject:<11}{detail}")
            if remedy:
                print(f"{'':<19}{remedy}")
    return 0 if all(finding.ok for finding in findings) else COULD_NOT_RUN
