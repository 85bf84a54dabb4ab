"""Binding, on a module with one flat port for each signal."""

import pytest

from support.modules import design_with
from ualink.binding import DescriptionError
from ualink.binding.literals import literal
from ualink.conformance.jobs import job_for
from ualink.conformance.wrapper import wrapper_source
from ualink.protocol.upli import PINS, Side

NO_TAG = "input [10:0] s_req_tag"


def places(design, signal, interface="upli"):
    return [
        (piece.terminal.path, piece.lsb, piece.bits, piece.inverted)
        if piece.terminal
        else piece.value
        for piece in design.wiring.signals[interface][signal]
    ]


def test_signal_set_holds_for_the_specifications_names_in_snake_case(tmp_path):
    design = design_with(tmp_path)
    assert places(design, "ReqSrcPhysAccID") == [("s_req_src_phys_acc_id", 0, 10, False)]
    assert [terminal.path for terminal in design.wiring.sideband] == ["mode", "busy"]
    assert design.wiring.inapplicable == {}
    assert "= (~UPLIReset_N);" in wrapper_source(design.description, design.top, design.wiring)


def test_signal_set_fires_with_every_mismatch_at_once(tmp_path):
    with pytest.raises(DescriptionError, match=r"UPLI\.signal-set") as refusal:
        design_with(
            tmp_path,
            ("[10:0] s_req_tag", "[9:0] s_req_tag"),
            ("output [0:0] s_wr_rsp_vld,", "input [0:0] s_wr_rsp_vld,"),
            ("s_req_asi", "s_req_asid"),
        )
    assert str(refusal.value).splitlines()[1:] == [
        "  upli ReqTag: s_req_tag has 10 bits, not 11",
        "  upli ReqASI: mine has no port or member s_ReqASI; did you mean s_req_asid?",
        "  upli WrRspVld: s_wr_rsp_vld should be an output",
    ]


@pytest.mark.parametrize(
    ("port", "text", "expected"),
    [
        ("input [10:0] id", "id", [("id", 0, 11, False)]),
        ("input [10:0] id_n", "~ID_N", [("id_n", 0, 11, True)]),
        ("input [31:0] w", "w[14:4]", [("w", 4, 11, False)]),
        ("input [31:0] w", "w[4 +: 11]", [("w", 4, 11, False)]),
        ("input [31:0] w", "w[14-:11]", [("w", 4, 11, False)]),
        ("input [32:1] w", "w[15:5]", [("w", 4, 11, False)]),
        ("input [0:31] w", "w[17:27]", [("w", 4, 11, False)]),
        ("input [0:31] w", "w[17+:11]", [("w", 4, 11, False)]),
        ("input [2:0][10:0] w", "w[1]", [("w", 11, 11, False)]),
        ("input [1:0][15:0] w", "w[1][11:1]", [("w", 17, 11, False)]),
        ("input [10:0] w [3]", "w[2]", [("w[2]", 0, 11, False)]),
        ("input struct packed {logic [10:0] id; logic x;} w", "w.id", [("w", 1, 11, False)]),
        ("input [9:0] w, input w3", "{w, ~w3}", [("w3", 0, 1, True), ("w", 0, 10, False)]),
        ("input [9:0] w, input w3", "{w[3], 10'h5}", [5, ("w", 3, 1, False)]),
    ],
)
def test_references(tmp_path, port, text, expected):
    design = design_with(tmp_path, (NO_TAG, port), more=f'signals = {{ req_tag = "{text}" }}')
    assert places(design, "ReqTag") == expected


def test_a_packed_vector_is_read_from_the_top_down(tmp_path):
    design = design_with(
        tmp_path,
        ("input [2:0] mode", "input [16:0] beat"),
        without="Req(Tag|VC|Pool)$",
        more='packed = { beat = ["ReqTag", 3, "ReqVC", "~ReqPool"] }',
    )
    assert places(design, "ReqTag") == [("beat", 6, 11, False)]
    assert places(design, "ReqVC") == [("beat", 1, 2, False)]
    assert places(design, "ReqPool") == [("beat", 0, 1, True)]


def test_absent_signals_take_their_rules_with_them(tmp_path):
    design = design_with(
        tmp_path,
        ("[3:0] s_req_credit_vld,", "[0:0] s_req_credit_vld,"),
        without="AuthTag|WrRspParity|RdRspNumBeats|ReqAddrParity",
        more='absent = ["*auth_tag", "WrRspParity", "ReqAddrParity"]\n'
        "signals = { RdRspNumBeats = 0 }",
    )
    assert set(design.wiring.inapplicable) == {
        "UPLI.signal-set",
        "UPLI.parity-wrrsp-fields",
        "RAS.addr-parity-error-detected",
        "SEC.switch-forwards-tags",
        *[f"UPLI.{c}-authtag-zero-{when}" for c in ("rdrsp", "wrrsp") for when in ("idle", "off")],
    }
    pins = PINS[Side.COMPLETER]
    unused_ports = 0b1110 << pins.fields["ReqCreditVld"].lsb
    absent = pins.mask("RdRspAuthTag", "WrRspAuthTag", "WrRspParity")
    assert design.wiring.missing["upli"][Side.COMPLETER] == absent | unused_ports


def test_ties_and_members_of_the_sideband(tmp_path):
    design = design_with(
        tmp_path,
        (
            "input [2:0] mode",
            "input struct packed {logic [3:0] a, b;} cfg, input [1:0] n, inout pad",
        ),
        more="[ties]\ncfg.a = 5\nn = -1",
    )
    job = job_for(design, design.cases[0], 1)
    assert job.ties == {0: 0x50, 1: 0b11}
    assert job.sideband["cfg.a"] == (0, 4, 4, True)
    assert "pad" not in job.sideband


def test_a_wide_parameter_keeps_all_its_bits(tmp_path):
    for value in ("0x1_0000_0000_00", '"64\'h1_0000_0000_00"'):
        design = design_with(tmp_path, top=f"parameters = {{ Base = {value} }}")
        assert design.top.parameters == {"Base": 1 << 40}


def test_text_stays_text_in_the_wrapper():
    assert literal('a") x(); `y \\\n') == r'"a\042) x(); \140y \134\012"'
    assert literal("pkg::type_t") == "pkg::type_t"


@pytest.mark.parametrize(
    ("swap", "more", "message"),
    [
        (("module mine", "module mime"), "", "no module mine; did you mean mime"),
        (("s_req_tag,", "s_req_tag;"), "", r"do not parse:\n.*mine\.sv:\d+"),
        ((NO_TAG, "inout [10:0] s_req_tag"), "", "s_req_tag is neither an input nor an output"),
        ((NO_TAG, "input nope_t s_req_tag"), "", "has a type that the sources do not define"),
        (("input [2:0] mode", "input sreq_vld"), "", "could be sreq_vld or s_req_vld"),
        (("", ""), 'signals = { ReqVC = "s_req_asi" }', "s_req_asi are driven as upli ReqVC"),
        (("", ""), 'signals = { ReqVal = "mode" }', "no such signal; did you mean ReqVld"),
        (("", ""), 'signals = { ReqVC = "mode[4:3]" }', r"declared \[2:0\], so it has no \[4:3\]"),
        (("", ""), 'signals = { ReqVC = "mode[0:1]" }', "runs the wrong way"),
        (("", ""), 'signals = { ReqVC = "{mode[0], 0}" }', "needs a width"),
        (("", ""), 'signals = { ReqVC = "mode); $finish; (" }', "has no port or member"),
        (("", ""), 'signals = { ReqVC = "?" }', "it needs an input of width 2"),
        (("", ""), "signals = { ReqVC = 0 }", "an input cannot be a constant"),
        (("", ""), "signals = { RdRspVC = 4 }", "does not fit in 2 bits"),
        (("", ""), "signals = { RdRspParity = 0 }", "list it under absent"),
        (("", ""), 'absent = ["RdRspTag"]', "cannot be absent; if it never changes"),
        (("", ""), 'absent = ["ReqVld"]', "ReqVld: it cannot be absent"),
        (("", ""), 'absent = ["ReqParty"]', "did you mean ReqParity"),
        (("", ""), 'packed = { mode = ["ReqVC"] }', "mode has 3 bits, and what is listed has 2"),
        (("", ""), 'packed = { mode = ["ReqVC", 1] }\nsignals = { ReqVC = "x" }', "named twice"),
        (("", ""), "[ties]\nmode = 8", "0x8 does not fit in 3 bits"),
        (("", ""), '[ties]\nmode = "busy"', "it has 3 bits, and busy has 1"),
        (("", ""), "[ties]\nbusy = 1", "busy should be an input"),
        (("", ""), "[ties]\nclk = 1", "driven as clock"),
        (("", ""), "[parameters]\nbase = 1", "mine has no base; did you mean Base"),
        (("", ""), "[interface_parameters]\nbus = { W = 1 }", "no interface port bus"),
    ],
)
def test_refusals(tmp_path, swap, more, message):
    with pytest.raises(DescriptionError, match=message):
        design_with(tmp_path, swap, more=more)
