"""`ualink soak`"""

import argparse
import json
from contextlib import closing

from ualink.cli import common_options as common
from ualink.cli import design_options
from ualink.cli.arguments import whole_number
from ualink.cli.endings import EXIT_STATUS, interrupt_once
from ualink.cli.printing import errors_as_json, tell
from ualink.cli.soak_reports import Record, figures, findings, model_text, record_of
from ualink.cli.usage import A_RULE_WAS_BROKEN, explain
from ualink.protocol import UalinkError
from ualink.protocol.machine import CORES
from ualink.protocol.wording import counted

_MODEL_TRANSACTIONS, _RTL_TRANSACTIONS = 1_000_000, 100_000
_EXAMPLES = "soak --transactions 20000", "soak mine.toml --seed 7 -j 4"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    design = f"{common.DESIGN_HELP}. With none, the Python models"
    add("design", nargs="?", metavar="DESIGN", help=design)
    count = f"how many to move (default: {_MODEL_TRANSACTIONS}, or in RTL {_RTL_TRANSACTIONS})"
    add("--transactions", type=whole_number(1, 10**9), metavar="N", help=count)
    common.add_seed(parser, "the first seed")
    common.add_bug(parser)
    design_options.add_arguments(parser)
    explain(parser, _EXAMPLES, fails=f"{A_RULE_WAS_BROKEN}, or a transaction went astray")


def run(arguments: argparse.Namespace) -> int:
    interrupt_once()
    with errors_as_json(
        arguments.json, lambda why: record_of(arguments, "error", {}, errors=[why])
    ):
        record, text = (_soak_models if arguments.design is None else _soak_design)(arguments)
    print(json.dumps(record, indent=1) if arguments.json else "\n\n".join(filter(None, text)))
    return EXIT_STATUS[record["verdict"]]


def _soak_design(arguments: argparse.Namespace) -> tuple[Record, list[str]]:
    from ualink.cli.progress import TerminalProgress
    from ualink.conformance.reports import records, text
    from ualink.conformance.runner import Options
    from ualink.conformance.soak import measurements, soak

    design = design_options.opened(arguments.design, arguments, bug=arguments.bug)
    options = Options(
        seeds=[arguments.seed],
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
        out=arguments.out,
    )
    with TerminalProgress() as progress:
        results = soak(design, arguments.transactions or _RTL_TRANSACTIONS, options, progress)
    usual = records.run_record(results)
    found = {key: usual[key] for key in ("violations", "errors", "cases")}
    reruns = (each.rerun for each in results.cases if each.outcome.status in ("failed", "error"))
    found["rerun"] = next(reruns, None)
    record = record_of(arguments, results.verdict, measurements(results), **found)
    if results.verdict == "pass" and not usual["violations"] and not results.count("waived"):
        return record, [*figures(record), text.headline(results)]
    return record, [*figures(record), text.render(results, every_rule=False)]


def _soak_models(arguments: argparse.Namespace) -> tuple[Record, list[str]]:
    from ualink.emulation.soak.runs import RUN_TRANSACTIONS, soak
    from ualink.emulation.soak.tally import Tally

    for option in "bug", *design_options.DESTINATIONS:
        if getattr(arguments, option) not in (None, []):
            raise UalinkError(f"Options such as --{option} need a design, as in: ualink soak dl")
    wanted, total, errors, rerun = arguments.transactions or _MODEL_TRANSACTIONS, Tally(), [], None
    try:
        with closing(soak(wanted, arguments.seed, arguments.jobs or CORES)) as runs:
            for seed, tally in runs:
                size = min(wanted - total.measurements["transactions"], RUN_TRANSACTIONS)
                total.add(tally)
                done = f"{total.measurements['transactions']:>{len(f'{wanted:,}')},}/{wanted:,}"
                tell(f"[{done}] {'failed' if tally.failed else 'passed'}  seed {seed}")
                if tally.failed:
                    rerun = f"ualink soak --seed {seed} --transactions {size}"
                    break
    except KeyboardInterrupt:
        errors.append(f"Interrupted, short of {counted(wanted, 'transaction')}.")
    verdict = "fail" if total.failed else "error" if errors else "pass"
    found = findings(total) | {"errors": errors, "rerun": rerun}
    record = record_of(arguments, verdict, total.measurements, **found)
    return record, model_text(record)
