"""The commands, as a student and an instructor use them."""

import csv
import json
import tomllib
from pathlib import Path
from random import Random
from zipfile import ZipFile

import pytest

from support.labs import answers, solution
from ualink.cli.main import main
from ualink.labs.questions import Question
from ualink.labs.work import find_work

ROOT = Path(__file__).parents[2]
SPLIT = "    pieces, end = [], addr + size\n"


def with_in_split(student, line):
    return solution("lanes", student, SPLIT, f"    {line}\n{SPLIT}")


def test_one_students_trouble_costs_only_that_student(tmp_path, capsys):
    files = {
        "good.py": solution("lanes", "good"),
        "deep/er/lab2 (1).py": solution("lanes", "deep").replace("\n", "\r\n"),
        "deep/.ipynb_checkpoints/lab2.py": solution("lanes", "old"),
        "=cmd.py": "\ufeff" + solution("lanes", "=1+1"),
        "copy.py": solution("lanes", "good"),
        "loop.py": with_in_split("loop", "while True: print('x' * 999)"),
        "sleep.py": solution("lanes", "sleep") + "import time; time.sleep(999)",
        "crash.py": with_in_split("crash", "import os; os.abort()"),
        "greedy.py": with_in_split("greedy", "bytearray(10**10)"),
        "exit.py": with_in_split("exit", "raise SystemExit(0)"),
        "syntax.py": with_in_split("syntax", "if:"),
        "other.py": solution("routing", "other"),
        "blank.py": "",
        "empty/notes.txt": "",
        "book.ipynb": "",
        "twice/lab2_lanes.py": solution("lanes", "twice"),
        "twice/lab2_lanes (1).py": solution("lanes", "twice"),
        "class/a/lab2_lanes.py": solution("lanes", "a"),
        "class/b.py": solution("lanes", "b"),
    }
    for name, text in files.items():
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    command = ["lab", "grade", str(tmp_path / "in"), "-o", str(out := tmp_path / "out"), "-j2"]
    assert main(command) == 2
    assert "lab 2 and lab 3" in capsys.readouterr().err
    assert main([*command, "--lab", "2", "--seconds", "2"]) == 0
    assert "book.ipynb: a lab's work is its .py file" in capsys.readouterr().err

    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["submission"]: row for row in csv.DictReader(file)}
    assert {name: int(row["score"]) for name, row in rows.items()} == {
        **dict.fromkeys(["good.py", "deep", "'=cmd.py", "copy.py", "twice"], 100),
        **dict.fromkeys(["loop.py", "crash.py", "greedy.py", "exit.py"], 78),
        **dict.fromkeys(["sleep.py", "syntax.py", "other.py", "blank.py", "empty"], 0),
        **dict.fromkeys(["book.ipynb", "class"], 0),
    }
    assert rows["'=cmd.py"]["student"] == "'=1+1"
    assert rows["twice"]["notes"].startswith("Only lab2_lanes.py was graded")
    assert "several students' work: a/lab2_lanes.py, b.py" in rows["class"]["notes"]
    assert rows["other.py"]["notes"] == "It is for lab 3, not lab 2."
    assert rows["copy.py"]["notes"] == "The same student id is in good.py."
    assert (rows["syntax.py"]["student"], "SyntaxError" in rows["syntax.py"]["notes"]) == (
        "syntax",
        True,
    )
    for name, told in ("loop", "line 18, in split"), ("greedy", "2,000 MB"), ("crash", "crashed"):
        results = json.loads((out / f"results/{name}.py/results.json").read_bytes())
        assert results["score"] == sum(test["score"] for test in results["tests"]) == 78
        assert rows[f"{name}.py"]["notes"] == "A limit or a crash ended stage 7, 12."
        assert told in results["tests"][6]["output"]
        assert len(results["tests"][6]["output"]) < 2000

    before = (out / "grades.csv").read_bytes()
    assert main([*command, "--lab", "2"]) == 2
    assert (out / "grades.csv").read_bytes() == before


def test_start_never_overwrites(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["lab", "start", "3", "--student", " Ada "]) == 0
    work, page = (Path(f"lab3_routing/lab3_routing.{end}") for end in ("py", "html"))
    work.write_text(mine := solution("routing"), encoding="utf-8")
    page.unlink()
    assert main(["lab", "start", "Routing", "--student", "ada"]) == 0
    assert main(["lab", "start", "lab3", "--student", "bo"]) == 2
    assert "has the work of 'ada'" in capsys.readouterr().err
    assert (work.read_text("utf-8"), page.exists()) == (mine, True)
    assert main(["lab", "check", "lab3_routing", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["score"] == 100


def test_a_lab_is_found_by_its_number_beside_its_folder_or_in_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["lab", "start", "3", "--student", "ada"]) == 0
    for name in "3", "routing":
        assert find_work(Path(name)).path == Path("lab3_routing/lab3_routing.py")
    monkeypatch.chdir("lab3_routing")
    assert find_work(Path("3")).path == Path("lab3_routing.py")


def test_check_prints_the_wait_cycle_and_run_has_text_pictures(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    assert main(["lab", "start", "4", "--student", "ada", "-o", "."]) == 0
    assert main(["lab", "check", "--stage", "9"]) == 1
    printed = capfd.readouterr().out
    assert "UPLI.rsp-never-blocked" in printed
    for own, other in "AB", "BA":
        assert f"{own} needs a credit for {other}'s queue 'all', which is full" in printed
    assert main(["lab", "run", "1"]) == 0
    assert "    1 |###" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("words", "text", "message"),
    [
        ("start 10 --student a", "", "no lab '10'"),
        ("start 1 --student \a", "", "printable"),
        ("check nowhere.py", "", "No such file"),
        ("check lab.py", "LAB = 'lanes'", "lacks the line STUDENT"),
        ("check lab.py", "LAB = 'lanes'\nSTUDENT = 'a'\nFORMAT = 2", "later ualink"),
        ("check lab.py", "LAB = 'lanes'\nSTUDENT = '\udcff'", "not UTF-8"),
        pytest.param("check lab.py", "#" * (2 << 20), "limit of 1 MiB", id="large"),
        ("check 2", "", "no lab2_lanes in"),
        ("check 10", "", "no lab '10'"),
        ("check lab.ipynb", "", "its .py file"),
        ("check --stage 40", "LAB = 'lanes'\nSTUDENT = 'a'", "stages 1 to 12"),
        ("run 9", "LAB = 'lanes'\nSTUDENT = 'a'", "2 experiments"),
        ("grade lab.py", "", "no folder"),
        ("bundle 1 -o lab.py", "", "exists"),
        ("bundle 1 -o lab.tar", "", "must end in .zip"),
    ],
)
def test_bad_input_gets_a_message(words, text, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("lab.py").write_bytes(text.encode(errors="surrogateescape"))
    assert main(["lab", *words.split()]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("right", "taken", "refused"),
    [
        (1024, [1024, "1024", " 1,024 ", "0x400", 1024.0, "01024"], [1023, "1024 B", [1024], True]),
        ("jade42", [" Jade42", b"jade42"], ["jade", 42]),
        (frozenset([3, 16]), [[16, 3], {3, 16}, "3, 0x10", ("3", 16.0)], [3, [], [3, 16, 4]]),
        (frozenset(["data"]), ["Data", ["data"]], [[], "tensor"]),
        (frozenset(), [[], ""], [["data"], None]),
    ],
)
def test_answers_are_read_as_students_type_them(right, taken, refused):
    question = Question("key", 1, lambda _: right, "A hint.")
    assert [typed for typed in taken if question.fault_in(typed, None, {})] == []
    assert all(question.fault_in(typed, None, {}) for typed in refused)


def test_only_the_right_letter_is_taken():
    question = Question("key", 1, ["right", "wrong", "worse"], "A hint.")
    options = question.options(Random(1))
    taken = [
        text
        for letter, text in options.items()
        if not question.fault_in(f"({letter.upper()})", None, options)
    ]
    assert taken == ["right"]


def test_an_id_keeps_its_figures():
    """Handouts that are out depend on these. A change needs a new FORMAT."""
    assert answers("capture", "ada") == {
        "req_len": 23,
        "beats": 2,
        "tag": 7,
        "round_trip_ns": 172.8,
        "word": "ember75",
        "addr_field": 7339010116,
        "dl_flit": 14,
        "damaged_record": 283,
        "why_no_address": "b",
        "why_no_error": "b",
    }


def test_the_bundle_has_this_ualink_and_no_solution(tmp_path, capsys):
    assert main(["lab", "bundle", "7", "-o", str(tmp_path / "bundle.zip")]) == 0
    with ZipFile(tmp_path / "bundle.zip") as bundle:
        names = bundle.namelist()
        project = tomllib.loads(bundle.read("package/pyproject.toml").decode())["project"]
        assert bundle.read("LICENSE") == (ROOT / "LICENSE").read_bytes()
        assert "--lab replay --single" in bundle.read("run_autograder").decode()
        assert all(bundle.getinfo(name).external_attr >> 16 & 0o100 for name in names[:2])
    assert names[:2] == ["setup.sh", "run_autograder"]
    assert "package/ualink/labs/replay/handout.md" in names
    ours = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    assert len(project["dependencies"]) == len(ours["project"]["dependencies"])
    assert not [name for name in names if "solution" in name]
    shipped = ours["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
    assert not any(Path("labs/solutions").is_relative_to(each) for each in shipped)


def test_list(capsys):
    assert main(["lab", "list", "--json"]) == 0
    labs = json.loads(capsys.readouterr().out)
    assert [lab["number"] for lab in labs if not lab["needs_simulator"]] == [*range(1, 9)]
