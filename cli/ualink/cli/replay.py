"""`ualink replay`"""

import argparse
import hashlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from ualink.cli import common_options as common
from ualink.cli.capture_filter import add_filter_arguments, filter_of
from ualink.cli.capture_input import add_input_arguments, keys_of, records_of
from ualink.cli.printing import tell
from ualink.cli.usage import A_RULE_WAS_BROKEN, explain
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
_EXAMPLES = (
    "replay run.pcapng --from 310ns --to 500ns",
    "replay run.pcapng mine.toml --dir a --save-case window.py",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument
    add("target", nargs="?", metavar="DESIGN", help=f"{common.DESIGN_HELP}. With none, the model")
    common.add_out(parser, "DIR", "where results go (default: a new folder in ualink-results)")
    case = "keep the Requests as a case, for `ualink conform --cases`"
    add("--save-case", type=Path, metavar="CASE.py", help=case)
    add("--save-capture", type=Path, metavar="FILE", help="write the model's run as pcapng")
    add_filter_arguments(parser)
    note = "--variant is of DESIGN, and of any --design that binds a waveform."
    explain(parser, _EXAMPLES, fails=A_RULE_WAS_BROKEN, note=note)


def run(arguments: argparse.Namespace) -> int:
    case, variant = arguments.save_case, arguments.variant
    if arguments.target and arguments.save_capture:
        raise UalinkError("--save-capture is for the model. A design's is among its results.")
    if arguments.out and not arguments.target:
        raise UalinkError("--out needs a design. The model has --save-case and --save-capture.")
    if case and case.suffix != ".py":
        raise UalinkError(f"--save-case names a Python file, and {case} does not end in .py.")
    if arguments.target:
        _refuse_an_unfit_role(arguments.target)
        arguments.variant = arguments.design and variant
    wanted, keys = filter_of(arguments), keys_of(arguments)
    window = window_of(Decoder(keys).decode(wanted.vouched(records_of(arguments, keys))), wanted)
    for why, count in window.left_out.items():
        tell(f"{counted(count, 'Request')} {why}.")
    if case or arguments.target:
        case = _write_case(window, arguments)
    if not arguments.target:
        return _on_the_model(window, arguments)

    from ualink.cli.main import main
    from ualink.conformance.replaying import CASE_NAME

    words = [f"--cases={case}", f"-k{case.stem}.{CASE_NAME}", "--capture", "--brief"]
    words += [f"--out={arguments.out}"] if arguments.out else []
    words += [f"--variant={variant}"] if variant else []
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
    if not (path := arguments.save_case):
        # It stays, since the commands that rerun a failure name it.
        name = f"replay_{hashlib.sha256(source.encode()).hexdigest()[:8]}.py"
        (path := Path("ualink-results", name)).parent.mkdir(exist_ok=True)
    with replacing(path, arguments.file, ".py") as draft:
        draft.write_text(source, encoding="utf-8")
    tell(f"Wrote {path}: {counted(len(remarks), 'Request')}.")
    return Path(path)


def _on_the_model(window: Window, arguments: argparse.Namespace) -> int:
    model = ModelRun(window)

    def records() -> Iterator[Record]:
        with ExitStack() as stack:
            writer = None
            if arguments.save_capture:
                draft = replacing(arguments.save_capture, arguments.file, *PCAPNG_ENDINGS)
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
        f"Compared with the capture's: {counted(model.compared, 'answer')}, "
        f"{len(differences):,} different."
    )
    return int(verdict.verdict == "fail")
