"""Where mutants are made, and what they are called."""

from dataclasses import replace

import pytest

from ualink import rtl_models
from ualink.binding import Description, DescriptionError, Role, load_description
from ualink.binding.elaboration import compile_top
from ualink.conformance.design import Choices, open_design
from ualink.conformance.mutation.equivalents import load_equivalents
from ualink.conformance.mutation.mutants import Population, weave
from ualink.conformance.weaving import SELECTOR_PACKAGE
from ualink.protocol import UalinkError

RTL = """// Größe
`define LIMIT 4'd9
module mine #(parameter bit Odd = 0) (input clk, input [3:0] a, b, output logic [3:0] y, z);
  function automatic int width(int n); return n + 1; endfunction
  function automatic [3:0] twice(input [3:0] n); return n << 1; endfunction
  function automatic [3:0] uncalled(input [3:0] n); return n - b; endfunction
  logic [width(2):0] q;
  wire unused_top = a[3] | b[3];
  initial q = a ^ b;
  always_ff @(posedge clk) begin
    if (a < b) q <= twice(a);
    if (Odd && a == b) q <= a * b;
    if (a > b) $error("%d", a / b);
    assert (a != b);
    for (int i = 0; i < 4; i++) z[i] <= b[i];
  end
  assign y = q & `LIMIT;
  if (Odd) begin : g wire w = a % b; end
endmodule
"""


def described(folder, text=RTL, **settings):
    (folder / "mine.sv").write_text(text, "utf-8")
    return Description(1, Role.COMPLETER, "mine", (), (), sources=(folder / "mine.sv",), **settings)


def everything(design):
    return Population(design).draw(10**6, 1)


def test_only_what_runs_is_mutated(tmp_path):
    assert sorted((m.line, m.kind, m.original) for m in everything(described(tmp_path))) == [
        (5, "constant", "1"),
        (5, "off-by-one", "1"),
        (5, "operator", "n << 1"),
        (5, "stuck-bit", "n << 1"),
        (11, "condition", "a < b"),
        (11, "dropped", "q <= twice(a);"),
        (11, "off-by-one", "a < b"),
        (11, "operator", "a < b"),
        (11, "stuck-bit", "twice(a)"),
        (15, "dropped", "z[i] <= b[i];"),
        (15, "stuck-bit", "b[i]"),
    ]


def test_a_function_is_mutated_if_a_local_starts_with_its_result(tmp_path):
    outer = "function automatic [3:0] outer(input [3:0] n); logic [3:0] t = twice(n); return t;"
    text = RTL.replace("twice(a)", "outer(a)").replace(
        "  logic [w", f"  {outer} endfunction\n  logic [w"
    )
    originals = {each.original for each in everything(described(tmp_path, text))}
    assert "n << 1" in originals
    assert "n + 1" not in originals


def test_a_parameter_brings_its_code_in(tmp_path):
    mutants = everything(described(tmp_path, parameters={"Odd": 1}))
    assert {"a == b", "a * b", "a % b"} <= {each.original for each in mutants}


def test_a_draw_depends_on_its_seed_and_not_on_edits_elsewhere(tmp_path):
    def ids(text, count, seed):
        return [each.id for each in Population(described(tmp_path, text)).draw(count, seed)]

    assert ids(RTL, 4, 1) == ids(RTL, 8, 1)[:4] != ids(RTL, 4, 2)
    assert ids("\n\n" + RTL.replace("    if (a < b)", "\tif (a<b)"), 8, 1) == ids(RTL, 8, 1)


@pytest.mark.parametrize("wrong", ["", "nonsense", "{}", "{}-99", "{}--1", "{}-" + "1" * 5000])
def test_an_id_that_names_no_mutant_is_refused(wrong, tmp_path):
    population = Population(described(tmp_path))
    (mutant,) = population.draw(1, 1)
    assert population.named(mutant.id.upper()) == mutant
    with pytest.raises(UalinkError, match="mine has no mutant"):
        population.named(wrong.format(mutant.id.partition("-")[0]))


def test_only_chooses_files():
    population = Population(load_description(rtl_models.DESCRIPTIONS["completer"]))
    files = {each.file.name for each in population.draw(200, 1, ["UAL_UPLI_credit*"])}
    assert files == {"ual_upli_credit_sender.sv", "ual_upli_credit_returner.sv"}
    with pytest.raises(UalinkError, match=r"'fifo.sv' is none of .*ual_fifo_bank\.sv"):
        population.draw(1, 1, ["fifo.sv"])


@pytest.mark.parametrize("name", ["completer", "dl", "reduction"])
def test_all_of_a_designs_mutants_together_are_still_systemverilog(name, tmp_path):
    design = load_description(rtl_models.DESCRIPTIONS[name])
    woven = weave(everything(design))
    for file, text in {tmp_path / "chosen.sv": SELECTOR_PACKAGE, **woven}.items():
        (tmp_path / file.name).write_text(text, "utf-8", "surrogateescape")
    sources = [tmp_path / file.name if file in woven else file for file in design.sources]
    compiled = compile_top(replace(design, sources=(tmp_path / "chosen.sv", *sources)))
    errors = {str(each.code) for each in compiled.compilation.getAllDiagnostics() if each.isError()}
    # Verilator lets a number stand for a member of an enum.
    assert errors <= {"DiagCode(NoImplicitConversion)", "DiagCode(ImplicitConvert)"}


def test_what_our_designs_set_aside_still_exists_and_has_been_checked():
    designs = [d for d in map(load_description, rtl_models.DESCRIPTIONS.values()) if d.equivalents]
    assert designs
    for design in designs:
        population, entries = Population(design), load_equivalents(design.equivalents).values()
        assert [e.id for e in entries if e.id not in population or not e.checked_by] == []


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ('id = "a-1"\nreason = " "', "a-1 has no reason"),
        ('id = "a-1"', "reason"),
        ('id = "a-1"\nreason = "x"\n[[mutant]]\nid = "A-1"\nreason = "y"', "set aside twice"),
    ],
)
def test_a_mutant_is_set_aside_once_and_with_a_reason(entries, message, tmp_path):
    (tmp_path / "legal.toml").write_text(f"format = 1\n[[mutant]]\n{entries}\n")
    with pytest.raises(DescriptionError, match=f"(?s)legal.toml.*{message}"):
        load_equivalents([tmp_path / "legal.toml"])


def test_a_design_with_a_mutant_is_named_so():
    (mutant,) = Population(load_description(rtl_models.DESCRIPTIONS["completer"])).draw(1, 1)
    design = open_design("completer", Choices(mutant=mutant.id))
    assert design.name == f"completer with mutant {mutant.id}"
