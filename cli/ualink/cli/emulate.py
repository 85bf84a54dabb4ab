"""`ualink emulate`"""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

from ualink.cli import emulate_options
from ualink.cli.emulate_progress import EmulationProgress
from ualink.cli.endings import COULD_NOT_RUN
from ualink.cli.printing import print_json, tell
from ualink.cli.usage import explain
from ualink.emulation import PodError, read_pod
from ualink.emulation.podfile.reading import PRESETS, path_of
from ualink.emulation.studies import reports
from ualink.emulation.studies.planning import Run, plan_collectives, plan_workloads
from ualink.emulation.studies.runs import Bench, Scene
from ualink.emulation.studies.workloads import Model
from ualink.pcap.files.outputs import replacing
from ualink.protocol import UsageError
from ualink.protocol.wording import counted

_EXAMPLES = (
    "emulate ualink-8 --collective all-reduce --algorithm ring --size 4M",
    "emulate ualink-8 h100-nvswitch --size 1K:1G --timing-only --plot sweep.png",
    "emulate --list",
)
_ENDINGS = {"plot": (".png", ".svg", ".pdf"), "trace": (".json",)}
_OF_A_MODEL = "hidden", "tokens", "layers", "tflops"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    emulate_options.add_arguments(parser)
    explain(parser, _EXAMPLES, fails="a result is wrong")


def _list(pods: list[str], *, as_json: bool) -> int:
    files = {name: read_pod(name) for name in pods or PRESETS}
    if as_json:
        rows = [{"name": n, "title": f.title, "sources": f.sources} for n, f in files.items()]
        print_json(rows)
    elif pods:
        print("\n".join(path_of(name).read_text("utf-8-sig") for name in pods), end="")
    else:
        print("\n".join(f"{name:<18} {file.title}" for name, file in files.items()))
        print("\nOnly ualink-* run a protocol; the others are topologies with rates.")
        print("`ualink emulate NAME --list` shows a preset's file, with its sources.")
    return 0


def _plan(given: argparse.Namespace) -> list[Run]:
    if not given.pods:
        raise UsageError(f"name a pod file, or some of the presets {', '.join(PRESETS)}")
    options = {"is_hierarchical": not given.flat, "mishaps": given.mishaps}
    scenes = [
        Scene.of(name, read_pod(name, dict(given.set)), given.ranks, **options)
        for name in dict.fromkeys(given.pods)
    ]
    for scene in scenes:
        for warning in scene.warnings:
            tell(f"{scene.name}: warning: {warning}")
    of_a_model = {key: vars(given)[key] for key in _OF_A_MODEL if vars(given)[key]}
    if not given.workload:
        if of_a_model or given.no_overlap:
            raise UsageError(f"--{next(iter(of_a_model), 'no-overlap')} is for a --workload")
        collectives, sizes = given.collective or ["all-reduce"], given.size or [1 << 20]
        how = given.dtype or "fp32", given.timing_only
        return plan_collectives(scenes, collectives, given.algorithm, sizes, *how, tell=tell)
    if given.collective or given.size or given.dtype:
        raise UsageError("a --workload has its own collective, size and type")
    model = Model(**of_a_model, overlap=not given.no_overlap)
    return plan_workloads(scenes, given.workload, given.algorithm, model, tell=tell)


def _drafts(given: argparse.Namespace, stack: ExitStack) -> dict[str, Path]:
    paths = {kind: vars(given)[kind] for kind in _ENDINGS if vars(given)[kind]}
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise UsageError("--plot and --trace each need a file of their own")
    return {k: stack.enter_context(replacing(p, None, *_ENDINGS[k])) for k, p in paths.items()}


def _measured(run: Run, progress: EmulationProgress, trace: Path | None) -> list[reports.Row]:
    """A pod that cannot recover costs only its own row."""
    bench = Bench(run.scene, timing_only=run.timing_only, traced=bool(trace))
    progress.follow(run, bench)
    try:
        row = run.measure(bench)
    except PodError as error:
        tell(f"ualink: {run.scene.name}: {error}")
        return []
    if trace and (left_out := bench.emulation.write_trace(trace)):
        tell(f"The trace is full, and lacks the last {counted(left_out, 'span')}.")
    return [row]


def run(arguments: argparse.Namespace) -> int:
    if arguments.list:
        if arguments.csv:
            raise UsageError("--list prints text, or JSON with --json")
        return _list(arguments.pods, as_json=arguments.json)
    runs, rows = _plan(arguments), []
    if arguments.trace and len(runs) > 1:
        raise UsageError(
            f"--trace is for one run, not {len(runs)}: one pod, --algorithm and --size"
        )
    with ExitStack() as stack:
        drafts = _drafts(arguments, stack)
        try:
            with EmulationProgress(len(runs)) as progress:
                for each in runs:
                    rows += _measured(each, progress, drafts.get("trace"))
        except KeyboardInterrupt:
            tell(f"ualink: interrupted, after {len(rows)} of {counted(len(runs), 'run')}")
        if not rows:
            raise UsageError("no run has finished")
        if "plot" in drafts:
            from ualink.emulation.studies.plots import plot

            plot(rows, drafts["plot"])
    if arguments.json:
        print_json(rows if len(runs) > 1 else rows[0])
    elif arguments.csv:
        reports.write_csv(rows, sys.stdout)
    else:
        print("\n".join([reports.table(rows), *reports.notes(rows)]))
    is_wrong = any(row.get("correct") is False for row in rows)
    return 1 if is_wrong else COULD_NOT_RUN * (len(rows) < len(runs))
