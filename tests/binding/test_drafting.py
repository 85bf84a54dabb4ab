"""`ualink init`: where the names are the specification's in any style, the draft runs as it is."""

import re
import tomllib

import pytest

from support.modules import module, signals, snake
from ualink.binding import DescriptionError
from ualink.cli.main import main
from ualink.conformance.design import open_design
from ualink.protocol.upli import Side

SHORT = {
    "orig_data": "od", "rd_rsp": "rrsp", "wr_rsp": "wresp", "credit": "crd", "vld": "valid",
    "parity": "par", "_phys_acc_id": "", "meta_data": "meta", "byte_en": "be", "status": "sts",
    "error": "poison", "offset": "off", "port_id": "port", "addr": "address",
}  # fmt: skip


def shortened(name):
    return re.sub("|".join(SHORT), lambda found: SHORT[found[0]], snake(name))


STYLES = {
    "as in the specification": lambda name, direction: name,
    "snake_case, marked behind": lambda name, direction: f"{snake(name)}_{direction[0]}",
    "marked in front": lambda name, direction: f"{direction[0]}_{snake(name)}",
    "Hungarian": lambda name, direction: f"{direction[0]}{name}",
    "capitals": lambda name, direction: f"S_UPLI_{snake(name).upper()}",
    "squashed": lambda name, direction: f"acme_{name.lower()}_{direction[:-3]}",
    "all squashed": lambda name, direction: f"acme{name.lower()}",
    "a prefix with words of ours": lambda name, direction: f"comp_port0_{snake(name)}",
    "abbreviated": lambda name, direction: f"{direction[0]}_{shortened(name)}",
}


@pytest.fixture
def init(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def init(source, *words, role="completer", out="mine.toml"):
        (tmp_path / "mine.sv").write_text(source)
        init.status = main(["init", "--role", role, "--top", "mine", "mine.sv", "-o", out, *words])
        init.printed = capsys.readouterr()
        return tomllib.loads((tmp_path / out).read_text()) if not init.status else None

    return init


def ports_in(style, side=Side.COMPLETER):
    return [f"{way} [{bits - 1}:0] {style(name, way)}" for name, bits, way in signals(side)]


def plain(*ports, body=""):
    return module([*ports, *ports_in(STYLES["as in the specification"])], body)


def bound(interface="upli"):
    found = open_design("mine.toml").wiring.signals[interface]
    return {signal: pieces[0].terminal.path for signal, pieces in found.items()}


@pytest.mark.parametrize("side", Side)
@pytest.mark.parametrize("style", STYLES)
def test_house_styles(init, style, side):
    decoys = ["input clk", "input rst_n", "input host_req_valid", "output [10:0] debug_tag"]
    init(module([*decoys, *ports_in(STYLES[style], side)]), role=side.value.lower())
    assert "115 signals matched, 0 absent, 0 to settle" in init.printed.out
    assert bound() == {name: STYLES[style](name, way) for name, _, way in signals(side)}


@pytest.mark.parametrize(
    "place", ["{side}{n}_{name}", "{side}_{name}_{m}", "{side}_{name} [2]", "flat"]
)
def test_stations_of_a_switch(init, place):
    ports = []
    for table, side in ("ig", Side.COMPLETER), ("eg", Side.ORIGINATOR):
        for name, bits, way in signals(side):
            if place == "flat":
                ports.append(f"{way} [{2 * bits - 1}:0] {table}_{snake(name)}")
                continue
            names = {place.format(side=table, name=snake(name), n=n, m=n + 1) for n in range(2)}
            ports += [f"{way} [{bits - 1}:0] {each}" for each in sorted(names)]
    draft = init(module(["input clk", "input rst_n", *ports]), role="switch-core")
    assert (draft["stations"], "0 absent, 0 to settle" in init.printed.out) == (2, True)
    assert all(path.startswith("eg") for path in bound("egress1").values())
    assert not open_design("mine.toml").wiring.sideband


@pytest.mark.parametrize(
    ("reset", "body", "active"),
    [
        *[(name, "", "low") for name in ("rst_n", "rstn", "aresetn", "nRST", "rst_ni", "RESET_B")],
        ("UPLIReset_N", "", "low"),
        *[(name, "", "high") for name in ("rst", "rst_i", "i_reset", "reset_in", "sys_rst")],
        ("reset", "logic q; always @(posedge clk or negedge reset) if (!reset) q <= 0;", "low"),
        ("rst", "logic q; always @(posedge clk) if (rst == 1'b0) q <= 0;", "low"),
    ],
)
def test_clock_reset_and_polarity(init, reset, body, active):
    draft = init(plain("input clk", "input clk_en", "input first", f"input {reset}", body=body))
    assert (draft["clock"], draft["reset"], draft["reset_active"]) == ("clk", reset, active)


def test_other_inputs_are_tied_off(init):
    draft = init(plain("input clk, cfg_clk, rst_n, por_rst, scan_en, test_n, input [3:0] mode"))
    assert (draft["clock"], draft["reset"]) == (["clk", "cfg_clk"], ["rst_n", "~por_rst"])
    assert draft["ties"] == {"scan_en": 0, "test_n": -1, "mode": 0}


def test_controls_of_a_clock_or_a_reset_are_neither(init):
    others = "clk_dis, clk_override, reset_run_req, rx_reset_done, burst, clk_en, pwrgood, bug_en"
    draft = init(plain(f"input clk_p, clk_n, rst_l, {others}, input [7:0] operand_b_i"))
    assert (draft["clock"], draft["reset"]) == (["clk_p", "~clk_n"], "rst_l")
    assert [name for name, value in draft["ties"].items() if value] == ["clk_en", "pwrgood"]


def test_a_vector_of_parity_bits_is_not_taken_for_absence(init):
    source = re.sub(
        r"input \[0:0\] Req(Vld|Addr|)Parity,", "", plain("input clk, rst", "input [2:0] req_par")
    )
    draft = init(source)["upli"]
    assert ("absent" in draft, set(draft["signals"])) == (
        False,
        {"ReqVldParity", "ReqAddrParity", "ReqParity"},
    )


def test_a_guess_is_marked(init, tmp_path):
    source = plain("input clk, rst", "input [10:0] far_off_req_tag").replace(
        "ReqTag", "new_req_tag"
    )
    init(source.replace("ReqCmd", "host_rq_op"))
    text = (tmp_path / "mine.toml").read_text()
    assert 'ReqCmd = "host_rq_op"  # CHECK: a guess from its name' in text
    assert 'ReqTag = "new_req_tag"  # CHECK: or far_off_req_tag' in text


def test_what_is_not_settled_is_marked_and_stops_a_run(init, tmp_path):
    source = plain("input tick", "input rst").replace("[10:0] ReqTag", "[9:0] ReqTag")
    source = source.replace("input [5:0] ReqLen", "input [5:0] a_req_len, input [5:0] b_req_len")
    draft = init(source.replace("input [0:0] ReqParity,", ""))
    assert (draft["clock"], draft["upli"]["absent"]) == ("?", ["ReqParity"])
    text = (tmp_path / "mine.toml").read_text()
    assert 'ReqTag = "?"  # TODO: an input of width 11; ReqTag has 10 bits' in text
    assert "it could be a_req_len or b_req_len" in text
    with pytest.raises(DescriptionError, match=r"(?s)clock: still.*ReqTag: still.*ReqLen: still"):
        open_design("mine.toml")


def test_a_draft_in_another_folder_keeps_its_settings(init):
    words = "--memory", "0x8000:8K", "--define", 'TEXT="a b"', "--parameter", "Base=7"
    init(plain("input clk, rst"), *words, out="deep/er/mine.toml")
    design = open_design("deep/er/mine.toml")
    assert design.description.defines == {"TEXT": '"a b"'}
    assert design.top.parameters == {"Base": 7}
    assert [(window.base, window.size) for window in design.description.memory] == [(0x8000, 8192)]


def test_the_wrong_role_and_a_useless_window_are_pointed_out(init):
    init(plain("input clk, rst"), role="originator")
    assert "suggest --role completer" in init.printed.err
    init(plain("input clk, rst"), "--memory", "0:1K", out="other.toml")
    assert (init.status, "4096 bytes or more" in init.printed.err) == (2, True)


def test_nothing_is_overwritten_unasked(init, tmp_path):
    source = module(["input clk, rst", *ports_in(STYLES["Hungarian"], Side.ORIGINATOR)])
    for name in ("mine.toml", "mine_hooks.py"):
        (tmp_path / name).write_text("precious = 1")
    init(source, role="originator")
    assert (init.status, "--force" in init.printed.err) == (2, True)
    assert (tmp_path / "mine.toml").read_text() == "precious = 1"
    assert init(source, "--force", role="originator")["hooks"] == "mine_hooks.py"
    assert (tmp_path / "mine_hooks.py").read_text() == "precious = 1"
    init(source, "--force", out="mine.sv")
    assert (init.status, (tmp_path / "mine.sv").read_text()) == (2, source)
