"""`ualink lab`"""

import argparse
import shlex
from collections.abc import Callable
from pathlib import Path

from ualink.cli import common_options as common
from ualink.cli.arguments import whole_number
from ualink.cli.endings import interrupt_once
from ualink.cli.printing import print_json, tell
from ualink.cli.usage import A_RULE_WAS_BROKEN, add_command, explain
from ualink.labs.catalogue import ENTRIES, find_entry
from ualink.labs.marking import checking, grading, records
from ualink.labs.marking.running import DEFAULT_MEGABYTES
from ualink.labs.work import find_work, student_id
from ualink.protocol import UsageError
from ualink.protocol.machine import CORES
from ualink.protocol.wording import counted

_A_LAB = "the lab's number or name"
_THE_FILE = "the lab's .py file, its folder, or its number or name (default: here)"
_A_STAGE_FAILED = "a stage failed"
_MOST_JOBS = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    examples = "lab start 1 --student ada", "lab check lab1_capture"
    explain(parser, examples, fails=f"{_A_STAGE_FAILED}, in a check")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(
        action: Callable[[argparse.Namespace], int | None],
        summary: str,
        *examples: str,
        fails: str = "",
        note: str = "",
    ) -> argparse.ArgumentParser:
        sub = add_command(commands, examples[0].split()[1], summary)
        sub.set_defaults(action=action)
        explain(sub, examples, fails=fails, note=note)
        return sub

    common.add_json(command(_list, "list the labs", "lab list"), "the list")

    sub = command(_start, "write a handout, a starter file and a notebook", examples[0])
    sub.add_argument("lab", metavar="LAB", help=_A_LAB)
    student = "your student id, which picks your figures"
    sub.add_argument("--student", required=True, metavar="ID", help=student)
    common.add_out(sub, "DIR", "the folder to write (default: one named after the lab)")

    summary = "run an experiment of the handout"
    add = command(_experiment, summary, "lab run 2", fails=A_RULE_WAS_BROKEN).add_argument
    add("number", type=whole_number(1, 99), metavar="N", help="its number in the handout")
    add("file", nargs="?", type=Path, default=Path(), metavar="FILE", help=_THE_FILE)

    summary = "run the stages on your work"
    sub = command(_check, summary, examples[1], "lab check --stage 3", fails=_A_STAGE_FAILED)
    add = sub.add_argument
    add("file", nargs="?", type=Path, default=Path(), metavar="FILE", help=_THE_FILE)
    add("--stage", type=whole_number(1, 99), metavar="N", help="explain this stage's failure")
    common.add_json(sub, "Gradescope's results")

    note = "This is no security sandbox: students' code runs with your rights."
    sub = command(_grade, "grade submissions", "lab grade submissions --lab 4 -o grades", note=note)
    add = sub.add_argument
    add("folder", type=Path, metavar="FOLDER", help="has a .py file or a folder for each student")
    add("--lab", metavar="LAB", help=f"{_A_LAB} (default: the one that the files name)")
    common.add_out(sub, "DIR", "where grades go (default: grades, or grades-2 and so on)")
    add("--single", action="store_true", help="FOLDER is one student's, as on Gradescope")
    common.add_jobs(sub, "submissions", f"one for each core, up to {_MOST_JOBS}")
    seconds = "the time that a stage may take (default: 10 to 60, by the lab)"
    add("--seconds", type=whole_number(1, 3600), metavar="N", help=seconds)
    add(
        "--megabytes",
        type=whole_number(500, 1_000_000),
        default=DEFAULT_MEGABYTES,
        metavar="N",
        help=f"the memory that a submission may take, on Linux (default: {DEFAULT_MEGABYTES})",
    )

    sub = command(_bundle, "build a Gradescope autograder", "lab bundle 4")
    sub.add_argument("lab", metavar="LAB", help=_A_LAB)
    common.add_out(sub, "ZIP", "the file to write (default: one named after the lab)")


def run(arguments: argparse.Namespace) -> int:
    interrupt_once()
    status: int | None = arguments.action(arguments)
    return status or 0


def _list(arguments: argparse.Namespace) -> None:
    if arguments.json:
        print_json([entry._asdict() for entry in ENTRIES.values()])
        return
    for number, name, title, minutes, after, needs_simulator in ENTRIES.values():
        needs = [f"lab {earlier}" for earlier in after] + ["a simulator"] * needs_simulator
        row = f"{number}  {name:13} {title:41} {minutes} min"
        print(row + f"  needs {' and '.join(needs)}" * bool(needs))
    print("\nTo begin: ualink lab start 1 --student YOUR_ID")


def _start(arguments: argparse.Namespace) -> None:
    from ualink.labs.handouts.starting import start

    entry = find_entry(arguments.lab)
    folder = arguments.out or Path(entry.stem)
    for name, is_new in start(entry.lab, student_id(arguments.student), folder).items():
        print(f"{'wrote' if is_new else 'kept '}  {folder / name}")
    print(
        f"\nRead {entry.stem}.html in a browser, or the .md or the notebook. Work in the .py, and:"
    )
    print(f"  cd {shlex.quote(str(folder))}\n  ualink lab check")


def _experiment(arguments: argparse.Namespace) -> int:
    from ualink.labs.handouts.experimenting import run_experiment

    return run_experiment(find_work(arguments.file), arguments.number)


def _check(arguments: argparse.Namespace) -> int:
    work = find_work(arguments.file)
    if arguments.json:
        marks = [*checking.prepared_marks(work)]
        submission = grading.Submission(work.path, student=work.student, marks=marks)
        print_json(records.results_of(submission, work.entry))
    else:
        marks = checking.print_marks(work, arguments.stage)
    return int(any(mark.fault for mark in marks))


def _grade(arguments: argparse.Namespace) -> None:
    folder, out = arguments.folder, records.fresh_folder(arguments.out)
    if not folder.is_dir():
        raise UsageError(f"{folder} is no folder. To check one file: ualink lab check FILE")
    submissions = (
        [grading.Submission.at(folder)] if arguments.single else grading.submissions_in(folder)
    )
    entry = find_entry(arguments.lab) if arguments.lab else grading.entry_of(submissions)
    out.mkdir(parents=True, exist_ok=True)
    jobs = arguments.jobs or min(CORES, _MOST_JOBS)
    limits = {"seconds": arguments.seconds, "megabytes": arguments.megabytes}
    grading.grade(submissions, entry, jobs=jobs, tell=tell, **limits)
    records.write_grades(submissions, entry, out)
    for each in submissions:
        records.write_results(each, entry, out if arguments.single else out / "results" / each.name)
        for note in each.notes:
            tell(f"{each.name}: {note}")
    print(f"Graded {counted(len(submissions), 'submission')}: {out / records.GRADES}")


def _bundle(arguments: argparse.Namespace) -> None:
    from ualink.labs.marking.bundling import write_bundle

    entry = find_entry(arguments.lab)
    write_bundle(entry, out := arguments.out or Path(f"{entry.stem}_autograder.zip"))
    print(f"Wrote {out}. Upload it to Gradescope as the autograder, with the points set to 100.")
