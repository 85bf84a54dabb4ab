from dataclasses import replace

import pytest

from ualink import rtl_models
from ualink.binding import DescriptionError, load_description
from ualink.conformance.bugs import Bug, Edit, weave

SOURCE = "module m;\n  assign y = a + b;\n  assign z = a;\nendmodule\n"


def woven(folder, *edits):
    (folder / "m.sv").write_text(SOURCE)
    design = replace(
        load_description(rtl_models.DESCRIPTIONS["completer"]), sources=(folder / "m.sv",)
    )
    bugs = [Bug(f"bug{n}", "", "", "", (Edit("m.sv", **edit),)) for n, edit in enumerate(edits, 1)]
    return weave(design, bugs)[folder / "m.sv"].replace("ualink_bug_pkg::", "")


def test_bugs_may_share_an_expression_and_nest(tmp_path):
    text = woven(
        tmp_path,
        {"at": "a + <|b|>", "to": "c"},
        {"at": "y = <|a + b|>", "to": "0"},
        {"at": "<|a + b|>;", "to": "n", "add": "int n;"},
    )
    assert text.splitlines()[1:] == [
        "  assign y = (chosen == 2 ? (0) : chosen == 3 ? (n) : (a + (chosen == 1 ? (c) : (b))));",
        "  assign z = a;",
        "int n;",
        "endmodule",
    ]


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([{"at": "= <|a|>", "to": "0"}], "2 times, not once"),
        ([{"at": "<|q|>", "to": "0"}], "0 times, not once"),
        ([{"at": "a + b", "to": "0"}], "an edit needs"),
        ([{"at": "<|a +|>", "to": "0"}, {"at": "<|+ b|>", "to": "0"}], "bug2: .* partly overlaps"),
    ],
)
def test_an_edit_that_does_not_fit_is_refused(tmp_path, edits, message):
    with pytest.raises(DescriptionError, match=message):
        woven(tmp_path, *edits)
