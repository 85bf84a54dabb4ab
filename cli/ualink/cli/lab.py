"""`ualink lab`"""

import argparse
import json
import os
import shlex
import sys
from pathlib import Path

from ualink.cli.arguments import whole_number
from ualink.cli.endings import interrupt_once
from ualink.labs.catalogue import ENTRIES, find_entry
from ualink.labs.marking import checking, grading, records
from ualink.labs.marking.running import DEFAULT_MEGABYTES
from ualink.labs.work import find_work, student_id
from ualink.protocol import UsageError
from ualink.protocol.wording import counted

_A_LAB = "its number or its name"
_THE_FILE = "the lab's .py file, or its folder (here)"


def _tell(text: str) -> None:
    print(text, file=sys.stderr)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 all well, 1 a check's stage failed, 2 could not run."
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(action: object, name: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        sub.set_defaults(action=action)
        return sub

    add = command(_list, "list", "list the labs").add_argument
    add("--json", action="store_true", help="print a JSON list")

    add = command(_start, "start", "write a handout, a starter file and a notebook").add_argument
    add("lab", metavar="LAB", help=_A_LAB)
    add("--student", required=True, metavar="ID", help="your student id, which picks your figures")
    add("-o", "--out", type=Path, metavar="DIR", help="the folder (one named after the lab)")

    add = command(_experiment, "run", "run an experiment of the handout").add_argument
    add("number", type=whole_number(1, 99), metavar="N", help="as the handout numbers it")
    add("file", nargs="?", type=Path, default=Path(), metavar="FILE", help=_THE_FILE)

    add = command(_check, "check", "run the stages on your work").add_argument
    add("file", nargs="?", type=Path, default=Path(), metavar="FILE", help=_THE_FILE)
    add("--stage", type=whole_number(1, 99), metavar="N", help="explain this stage's failure")
    add("--json", action="store_true", help="print the marks as Gradescope's JSON")

    add = command(_grade, "grade", "grade submissions. It is no security sandbox").add_argument
    add("folder", type=Path, metavar="FOLDER", help="has a .py file or a folder for each student")
    add("--lab", metavar="LAB", help=f"{_A_LAB} (the one that the files name)")
    add("-o", "--out", type=Path, metavar="DIR", help="where grades go (grades, or grades-2 ...)")
    add("--single", action="store_true", help="FOLDER is one student's, as on Gradescope")
    add("-j", dest="jobs", type=whole_number(1, 1024), metavar="N", help="submissions at once")
    add(
        "--seconds",
        type=whole_number(1, 3600),
        metavar="N",
        help="for a stage (10 to 60, by the lab)",
    )
    add(
        "--megabytes",
        type=whole_number(500, 1_000_000),
        default=DEFAULT_MEGABYTES,
        metavar="N",
        help=f"of memory for a submission, on Linux ({DEFAULT_MEGABYTES})",
    )

    add = command(_bundle, "bundle", "build a Gradescope autograder").add_argument
    add("lab", metavar="LAB", help=_A_LAB)
    add("-o", "--out", type=Path, metavar="ZIP", help="the file (one named after the lab)")


def run(arguments: argparse.Namespace) -> int:
    interrupt_once()
    status: int | None = arguments.action(arguments)
    return status or 0


def _list(arguments: argparse.Namespace) -> None:
    if arguments.json:
        print(json.dumps([entry._asdict() for entry in ENTRIES.values()], indent=1))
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
        print(json.dumps(records.results_of(submission, work.entry), indent=1))
    else:
        marks = checking.print_marks(work, arguments.stage)
    return any(mark.fault for mark in marks)


def _grade(arguments: argparse.Namespace) -> None:
    folder, out = arguments.folder, records.fresh_folder(arguments.out)
    if not folder.is_dir():
        raise UsageError(f"{folder} is no folder. To check one file: ualink lab check FILE")
    submissions = (
        [grading.Submission.at(folder)] if arguments.single else grading.submissions_in(folder)
    )
    entry = find_entry(arguments.lab) if arguments.lab else grading.entry_of(submissions)
    out.mkdir(parents=True, exist_ok=True)
    jobs = arguments.jobs or min(os.cpu_count() or 1, 8)
    limits = {"seconds": arguments.seconds, "megabytes": arguments.megabytes}
    grading.grade(submissions, entry, jobs=jobs, tell=_tell, **limits)
    records.write_grades(submissions, entry, out)
    for each in submissions:
        records.write_results(each, entry, out if arguments.single else out / "results" / each.name)
        for note in each.notes:
            _tell(f"{each.name}: {note}")
    print(f"Graded {counted(len(submissions), 'submission')}: {out / records.GRADES}")


def _bundle(arguments: argparse.Namespace) -> None:
    from ualink.labs.marking.bundling import write_bundle

    entry = find_entry(arguments.lab)
    write_bundle(entry, out := arguments.out or Path(f"{entry.stem}_autograder.zip"))
    print(f"wrote {out}. Upload it to Gradescope as the autograder, with the points set to 100.")
