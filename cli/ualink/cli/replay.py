"""`ualink replay`"""

import argparse
import hashlib
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from ualink.cli.capture_filter import add_filter_arguments, filter_of
from ualink.cli.capture_input import add_input_arguments, keys_of, records_of
from ualink.pcap.analysis.decoder import Decoder
from ualink.pcap.analysis.pairs import describe
from ualink.pcap.files.outputs import PCAPNG_ENDINGS, replacing
from ualink.pcap.recording import CaptureWriter
from ualink.pcap.records import Record
from ualink.pcap.replaying import ModelRun, Window, window_of
from ualink.pcap.reports.verdict import Verdict
from ualink.protocol import UalinkError
from ualink.protocol.wording import counted

_MOST_DIFFERENCES = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument
    add("target", nargs="?", metavar="DESIGN", help="as for conform. With none, the model")
    add("-o", dest="case", type=Path, metavar="CASE.py", help="keep the Requests as a case")
    add("--capture", type=Path, metavar="OUT", help="write the model's run as pcapng")
    add("--out", type=Path, metavar="DIR", help="where a design's results go")
    add_filter_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.target and arguments.capture:
        raise UalinkError("--capture is for the model. A design's capture is among its results.")
    if arguments.case and arguments.case.suffix != ".py":
        raise UalinkError(f"-o names a Python file, and {arguments.case} does not end in .py.")
    if arguments.target:
        _refuse_an_unfit_role(arguments.target)
    wanted, keys = filter_of(arguments), keys_of(arguments)
    window = window_of(Decoder(keys).decode(wanted.vouched(records_of(arguments, keys))), wanted)
    for why, count in window.left_out.items():
        print(f"{counted(count, 'Request')} {why}.", file=sys.stderr)
    case = _write_case(window, arguments) if arguments.case or arguments.target else None
    if not (case and arguments.target):
        return _on_the_model(window, arguments)

    from ualink.cli.main import main
    from ualink.conformance.replaying import CASE_NAME

    words = ["--cases", str(case), "-k", f"{case.stem}.{CASE_NAME}", "--capture", "--brief"]
    words += ["--out", str(arguments.out)] if arguments.out else []
    return main(["conform", *words, "--", arguments.target])


def _refuse_an_unfit_role(design: str) -> None:
    from ualink.binding.description import Role
    from ualink.binding.loading import load_declarations
    from ualink.conformance.design import description_path

    role = load_declarations(description_path(design)).role
    if role is Role.DL:
        raise UalinkError(f"{design} is a dl, which is given flits and no Requests to replay.")
    if role is Role.SECURITY:
        raise UalinkError(
            f"{design} is a security block, which only its own cases set up with keys and peers. "
            "Replay the Requests on the design behind it, or with no design."
        )


def _write_case(window: Window, arguments: argparse.Namespace) -> Path:
    from ualink.conformance.replaying import case_source

    remarks = [
        f"{pair.record.place}: {describe(pair.request)}" for pair in window.pairs if pair.request
    ]
    source = case_source(window.requests, remarks)
    if not (path := arguments.case):
        # It stays, since the commands that rerun a failure name it.
        name = f"replay_{hashlib.sha256(source.encode()).hexdigest()[:8]}.py"
        (path := Path("ualink-results", name)).parent.mkdir(exist_ok=True)
    with replacing(path, arguments.file, ".py") as draft:
        draft.write_text(source, encoding="utf-8")
    print(f"Wrote {path}: {counted(len(remarks), 'Request')}.", file=sys.stderr)
    return Path(path)


def _on_the_model(window: Window, arguments: argparse.Namespace) -> int:
    model = ModelRun(window)

    def records() -> Iterator[Record]:
        with ExitStack() as stack:
            writer = None
            if arguments.capture:
                draft = replacing(arguments.capture, arguments.file, *PCAPNG_ENDINGS)
                writer = stack.enter_context(CaptureWriter(stack.enter_context(draft)))
            for record in model.records():
                if writer:
                    writer.write(record)
                yield record

    verdict = Verdict(records())
    differences = [*model.differences()]
    for pair, difference in differences[:_MOST_DIFFERENCES]:
        assert pair.request
        print(f"{pair.record.place}: {describe(pair.request)}: {difference}")
    for rule_id, first in verdict.first_of_each_rule.items():
        print(f"The Requests break {rule_id}: {first.violation.actual}")
    answered = sum(bool(each.response) for each in model.transactions)
    print(
        f"The model answered {answered:,} of {counted(len(window.pairs), 'Request')}. "
        f"The capture answers {model.compared:,} of those, and {len(differences):,} otherwise."
    )
    return int(verdict.verdict == "fail")
