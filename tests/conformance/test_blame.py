"""X is named, a failure says whose fault it is, and what follows from it is grouped under it."""

import pytest

from support.examples import scratchpad
from support.runs import broken, conform, summary
from ualink.conformance.reports.records import run_record
from ualink.conformance.triage import findings
from ualink.protocol.rules import rule

pytestmark = pytest.mark.rtl

TRAFFIC = "plain_traffic"


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        (
            "{rd_vld, rd_vld, wr_vld, wr_vld}",
            "{rd_vld, rd_vld, {2{wr_vld ? 1'bx : 1'b0}}}",
            "WrRspVld",
        ),
        (
            "wr_ctl <= {wr_pool, dst, src, tag,",
            "wr_ctl <= {wr_pool, dst, src, 1'bz, tag[9:0],",
            "WrRspTag (bits 0x400)",
        ),
        ("rd1_okay ? mem_data :", "rd1_okay ? {mem_data[511:1], 1'bx} :", "RdRspData (lane 0)"),
    ],
)
def test_x_is_a_named_violation(old, new, named, tmp_path):
    results = conform(scratchpad(tmp_path, rtl=[(old, new)]), tmp_path / "out", pattern=TRAFFIC)
    violation = findings(results)[0].violation
    assert (violation.rule, violation.actual) == ("UPLI.no-unknown-values", f"X or Z on {named}")


@pytest.mark.parametrize(
    ("old", "new", "fault", "why"),
    [
        ('"high"', '"low"', "binding", 'Check reset_active = "low" for rst_i'),
        ("test_mode_i = 0", "test_mode_i = 1", "binding", "no valid or handshake output ever rose"),
        ("0x8000_0000", "0x4000_0000", "undecided", "check memory"),
        ("scan_en_i = 0", "scan_en_i = 1", "undecided", "the ties of scan_en_i"),
        (
            '"*_o"',
            '"*_o"\nsignals.OrigDataByteEn = "~orig_data_byte_en_i"',
            "undecided",
            "of OrigDataByteEn",
        ),
        (
            '"*_o"',
            '"*_o"\npacked.req_attr_i = ["ReqAttr"]\nsignals.WrRspTag = "~wr_rsp_tag_o"',
            "undecided",
            "ReqAttr, WrRspTag",
        ),
        ('"*_o"', '"*_o"\nabsent = "*Parity"', "binding", "listed as absent, but there is a"),
        (
            '"*_o"',
            '"*_o"\nsignals.WrRspDstPhysAccID = "wr_rsp_src_phys_acc_id_o"',
            "binding",
            "named like WrRspSrcPhysAccID",
        ),
    ],
)
def test_a_wrong_binding_is_not_blamed_on_the_design(old, new, fault, why, tmp_path):
    results = conform(scratchpad(tmp_path, keys=[(old, new)]), tmp_path / "out", pattern=TRAFFIC)
    finding = findings(results)[0]
    assert (finding.fault, why in finding.why) == (fault, True), summary(results)


def test_a_bug_that_shows_at_once_is_still_the_designs(tmp_path):
    design = scratchpad(tmp_path, rtl=[("= 128'd0;", "= 128'hdead;")])
    (finding,) = findings(conform(design, tmp_path / "out", pattern="tag_bit"))
    assert (finding.violation.rule, finding.fault) == ("UPLI.wrrsp-authtag-zero-idle", "design")


def test_what_a_design_merely_prints_is_no_error(tmp_path):
    design = scratchpad(
        tmp_path, rtl=[("    // ---- Status.", 'initial $display("ERROR: 0");\n//')]
    )
    assert conform(design, tmp_path / "out", pattern="tag_bit").verdict == "pass"


def test_knock_on_failures_follow_the_first(tmp_path):
    results = conform(
        scratchpad(tmp_path), tmp_path / "out", pattern="refunds_in", defines={"PLANT_BUG": "1"}
    )
    record = run_record(results)
    assert [(v["rule"], v["follows"], v["fault"]) for v in record["violations"]] == [
        ("UPLI.credit-not-exceeded", None, "design"),
        ("UPLI.credit-return-any-cycle", "UPLI.credit-not-exceeded", "design"),
        ("UPLI.credit-not-exceeded", "UPLI.credit-not-exceeded", "design"),
    ]
    assert summary(results).count("FAIL UPLI") == 1
    knock_on = rule("UPLI.credit-return-any-cycle")
    assert f"knock-on  {knock_on.id}  {knock_on.text}" in summary(results)


@pytest.mark.parametrize("task", ["$finish", '$fatal(1, "gone")', '$error("gone")', "$stop"])
def test_a_design_that_stops_icarus_gives_no_pass(task, tmp_path):
    swap = "    // ---- Status.", f"    always @(posedge clk_i) if (rd_vld === 1'b1) {task};\n//"
    results = conform(scratchpad(tmp_path, rtl=[swap]), tmp_path / "out", pattern=TRAFFIC)
    assert (results.verdict, results.cases[0].outcome.fault) == ("error", "design")


def test_a_design_without_handshake_or_some_parity(tmp_path):
    ready = "if (clk_req && orig_clk_ack_i && clk_ack)", "if (clk_req)"
    unchecked = "(req_vld_i && ^{req_addr_parity_i, req_addr_i}) ||", ""
    unqueued = "req_avail && ^{addr_parity, addr}", "1'b0"
    absent = '"*_o"', '"*_o"\nabsent = ["*Clk*", "ReqAddrParity", "RdRspDataParity"]'
    design = scratchpad(tmp_path, rtl=[ready, unchecked, unqueued], keys=[absent])
    results = conform(design, tmp_path / "out", tour=True)
    assert (results.verdict, broken(results)) == ("pass", []), summary(results)
    states = results.rule_results()
    for rule_id in (
        "CONN.any-order-accepted",
        "RAS.addr-parity-error-detected",
        "UPLI.parity-rdrsp-data",
    ):
        assert states[rule_id].state == "not-applicable"
        assert states[rule_id].reason.startswith("The design lacks ")
    assert states["UPLI.parity-rdrsp-fields"].state == "passed"
