import re
import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_first_pod_is_ten_lines_and_runs(capsys):
    path = ROOT / "examples/first_pod.py"
    _docstring, *code = filter(None, path.read_text(encoding="utf-8").splitlines())
    assert len(code) == 10
    runpy.run_path(str(path))
    assert capsys.readouterr().out.splitlines() == [
        f"accelerator {n} read 'hello from {n}' and took ticket {n}" for n in range(4)
    ]


def test_the_examples_in_the_manual_hold():
    page = (ROOT / "docs/pods.md").read_text(encoding="utf-8")
    examples, names = re.findall(r"```python\n(.*?)```", page, re.DOTALL), {}
    assert examples
    for example in examples:
        assert "assert " in example
        exec(example, names)
