"""UPLI in a waveform: when it is sampled, and how its signals are found."""

import re

import pytest

from support.traces import Trace
from support.waves import COMPLETER, HEAD, PERIOD, pins_of, read, snake, some_upli, upli_table
from ualink.pcap.analysis.items import Broken
from ualink.pcap.records import CaptureError, Flag, Layer

TRACE = some_upli()
TABLE = upli_table(TRACE)
REQUEST = "ReqAddr", "ReqTag", "ReqCmd", "ReqLen"
BOTH_WAYS = pytest.mark.parametrize("design", [COMPLETER, None], ids=["described", "by names"])


def vcd(table=TABLE, **options):
    return table.within("tb.dut").vcd(**options)


@BOTH_WAYS
def test_each_cycle_has_the_values_from_before_its_edge(tmp_path, design):
    reading = read(tmp_path, vcd(), design)
    assert reading.pins() == pins_of(TRACE)
    assert [r.time_ps for r in reading.data] == [
        (r.cycle + 1) * PERIOD * 1000 for r in reading.data
    ]
    assert [r.cycle for r in reading.data if r.flags & Flag.IN_RESET] == [0]
    assert [tap.start for tap in reading.taps] == ["reset"]
    assert (reading.rules, len(reading.transfers)) == ([], 4)
    assert reading.says("UPLI at ReqVld in tb.dut, at each rising edge of clk")


@BOTH_WAYS
def test_a_broken_rule_is_found(tmp_path, design):
    reading = read(tmp_path, vcd(upli_table(some_upli(tag=6))), design)
    assert reading.rules == ["UPLI.rdrsp-matches-open-request"]


def test_a_stall_is_judged_by_the_limit_of_the_description(tmp_path):
    trace, design = Trace().read().refund(), COMPLETER + "limits.stall_cycles = 500\n"
    assert read(tmp_path, vcd(upli_table(trace, 400)), design).rules == []
    stalled = read(tmp_path, vcd(upli_table(trace, 600)), design)
    assert stalled.rules == ["UPLI.rsp-for-every-request"]


@pytest.mark.parametrize(("timescale", "ps"), [("100fs", 1), ("10 us", 10**8)])
def test_times_follow_the_timescale(tmp_path, timescale, ps):
    assert read(tmp_path, vcd(timescale=timescale)).data[0].time_ps == ps


def test_a_falling_edge_in_another_scope(tmp_path):
    reading = read(tmp_path, vcd(clock="tb.gen.beat", active=0), clock="~tb.gen.beat")
    assert reading.pins() == pins_of(TRACE)
    with pytest.raises(CaptureError, match=r"named like a clock\. Name it with --clock"):
        read(tmp_path, vcd(clock="tb.gen.beat"))


def test_the_clock_may_be_above_the_design(tmp_path):
    assert read(tmp_path, vcd(clock="tb.sys_clk")).pins() == pins_of(TRACE)


@pytest.mark.parametrize(
    ("unknown", "rules"),
    [({"ReqTag": 4}, ["UPLI.no-unknown-values"]), ({"WrRspTag": 4, "RdRspData": 1 << 300}, [])],
)
def test_x_matters_only_where_a_receiver_looks(tmp_path, unknown, rules):
    reading = read(tmp_path, vcd(upli_table(Trace().read(Tag=7).unknown(**unknown))))
    assert reading.rules == rules
    assert reading.taps[0].four_state


@BOTH_WAYS
def test_in_mid_stream_there_is_no_reset_to_count_from(tmp_path, design):
    reading = read(tmp_path, vcd(TABLE[10:]), design)
    assert ([tap.start for tap in reading.taps], reading.rules) == (["unknown"], [])
    assert reading.transfers[-1].tag == 7


def test_junk_before_the_first_reset_is_left_out(tmp_path):
    table = TABLE[:]
    table.rows[:0] = [{"rst_n": 1, "RdRspVld": 1, "ReqVld": "x"}] * 9
    reading = read(tmp_path, vcd(table))
    assert (reading.rules, reading.data[0].cycle) == ([], 9)


def test_a_reset_that_is_x_is_active(tmp_path):
    table = TABLE[:]
    table.rows[0]["rst_n"] = table.rows[1]["rst_n"] = "x"
    assert read(tmp_path, vcd(table)).taps[0].start == "reset"


def test_the_polarity_of_a_reset(tmp_path):
    high = vcd(TABLE.inverted("rst_n", "clear"))
    described = COMPLETER.replace('"rst_n"', '"clear"\nreset_active = "high"')
    other = COMPLETER.replace('"rst_n"', '["elsewhere_n", "~clear"]')
    for options in {"design": described}, {"design": other}, {"reset": "clear"}:
        assert read(tmp_path, high, **options).taps[0].start == "reset"
    assert read(tmp_path, high).says("It has no reset")
    with pytest.raises(CaptureError, match="in reset throughout, as rst_n is high"):
        read(tmp_path, vcd(TABLE[2:]), COMPLETER + 'reset_active = "high"')


def test_each_reset_may_bring_another_bifurcation(tmp_path):
    table = upli_table(some_upli(ports=4))
    table.rows += TABLE.rows + upli_table(some_upli(ports=2)).rows
    reading = read(tmp_path, vcd(table), COMPLETER + 'bifurcations = ["x4", "x2", "x1"]')
    assert ([tap.ports for tap in reading.taps], reading.rules) == ([4, 1, 2], [])
    forced = read(tmp_path, vcd(table), settings={"ports": 1})
    assert "UPLI.port-id-in-range" in forced.rules


def test_a_gap_in_the_dump_begins_a_new_tap(tmp_path):
    text = vcd()
    text = re.sub(
        r"#125\n.*?#165\n", "#125\n$dumpoff\nx!\n$end\n#165\n$dumpon\n$end\n", text, flags=re.S
    )
    assert [tap.start for tap in read(tmp_path, text).taps] == ["reset", "unknown"]


def test_a_description_binds_any_house_style(tmp_path):
    table = TABLE.packed("req", *REQUEST).packed("wr", "WrRspStatus", "WrRspTag")
    table = table.inverted("OrigClkAck", "ack_n")
    table = table.renamed(lambda name: f"p_{snake(name)}" if name[0].isupper() else name)
    design = f"""{COMPLETER}
        ties = {{ not_in_the_wave = 1 }}
        [upli]
        inputs = "p_"
        outputs = "p_"
        packed.req = {[*REQUEST]}
        signals = {{ OrigClkAck = "~ack_n", WrRspStatus = "wr[14:11]", WrRspTag = "wr[0 +: 11]" }}
    """
    reading = read(tmp_path, vcd(table), design)
    assert reading.pins() == pins_of(TRACE)
    assert reading.says("Without the RTL sources")


def test_a_struct_is_also_the_vector_of_its_members(tmp_path):
    names = {
        "ReqAddr": "beat.a",
        "ReqTag": "beat.more.b",
        "ReqCmd": "beat.more.c",
        "ReqLen": "beat.d",
    }
    table = TABLE.without("|".join(REQUEST))
    for name, member in names.items():
        table |= TABLE.renamed({name: member}.get)
    text = vcd(table, kinds={"beat": "struct", "more": "struct"})
    assert read(tmp_path, text, f"{COMPLETER}upli.packed.beat = {[*REQUEST]}").pins() == pins_of(
        TRACE
    )


def test_the_sources_give_members_and_ranges_that_the_file_does_not(tmp_path):
    text = vcd(TABLE.packed("req", "ReqTag", "ReqCmd").packed("wr", "WrRspStatus", "WrRspTag"))
    design = f"""{COMPLETER}
        sources = "mine.sv"
        memory = [{{ base = 0, size = 4096 }}]
        [upli.signals]
        ReqTag = "req.id"
        ReqCmd = "req.op"
        WrRspStatus = "wr[18:15]"
        WrRspTag = "wr[14:4]"
    """
    with pytest.raises(CaptureError, match=r"(?s)ReqTag: there is no req\.id.*RTL sources"):
        read(tmp_path, text, design)
    ports = "input struct packed {logic [10:0] id; logic [5:0] op;} req, output logic [18:4] wr"
    (tmp_path / "mine.sv").write_text(f"module mine({ports}); endmodule")
    assert read(tmp_path, text, design).pins() == pins_of(TRACE)


def test_stations_share_buses(tmp_path):
    good, bad = TABLE.without("rst_n"), upli_table(some_upli(tag=6)).without("rst_n")
    table = TABLE.renamed({"rst_n": "rst_n"}.get) | good.within("0") | bad.within("1")
    for name in good.widths:
        table = table.packed(f"in_{name}", f"1.{name}", f"0.{name}")
    design = f"""{HEAD}role = "switch-core"
        stations = 2
        ingress = {{ inputs = "in_", outputs = "in_" }}
        egress = {{ inputs = "out_", outputs = "out_" }}
    """
    reading = read(tmp_path, vcd(table), design)
    (broken,) = [item.violation for item in reading.items if hasattr(item, "violation")]
    assert broken.rule == "UPLI.rdrsp-matches-open-request" and "ingress1" in broken.where
    assert reading.says("no signal of [egress]")


@pytest.mark.parametrize(
    "design", [COMPLETER + 'upli.absent = ["*Parity", "*Clk*", "*AuthTag"]', COMPLETER, None]
)
def test_what_an_interface_may_lack_is_stood_in_for(tmp_path, design):
    lacking = ".*(Parity|Clk.*|AuthTag)"
    reading = read(tmp_path, vcd(TABLE.without(lacking)), design)
    assert (reading.rules, reading.transfers) == ([], read(tmp_path, vcd()).transfers)
    assert "UPLI.parity-valid" in reading.records[0].data.decode().split()
    assert reading.says("lacks") == ("absent" not in (design or ""))


@BOTH_WAYS
def test_a_missing_signal_is_named_with_the_nearest(tmp_path, design):
    text = vcd(TABLE.renamed(lambda name: name.replace("ReqTag", "ReqTg")))
    with pytest.raises(CaptureError, match=r"ReqTag: .*; the nearest \w+ ReqTg\b"):
        read(tmp_path, text, design)
    assert read(tmp_path, text, design, signals={"req_tag": "ReqTg"}).pins() == pins_of(TRACE)


@BOTH_WAYS
def test_a_constant_for_data_that_was_not_recorded_upsets_no_parity(tmp_path, design):
    trace = Trace().write(0x40, data=1, Attr=1).write_response().refund()
    text, signals = vcd(upli_table(trace).without("ReqAttr")), {"ReqAttr": "0"}
    reading = read(tmp_path, text, design, signals=signals, settings={"judged": "both"})
    assert (reading.rules, len(reading.transfers)) == ([], 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"signals": {"ReqTog": "ReqTag"}}, "did you mean ReqTag"),
        ({"signals": {"ReqTag": "ReqCmd"}}, "ReqCmd has 6 bits, not 11"),
        ({"signals": {"top.ReqTag": "x"}}, "begin it with upli."),
        ({"scope": "tb.dot"}, "no scope tb.dot; did you mean tb.dut"),
        ({"clock": "clck"}, "--clock: tb.dut has no clck; the nearest is clk"),
        ({"clock": "ReqTag"}, "not one bit"),
        ({"clock": "RdRspDataError"}, "no rising edge of RdRspDataError"),
        ({"layer": Layer.DL}, "no dl at its ports|no signals are named like"),
    ],
)
@BOTH_WAYS
def test_a_wrong_option_gets_a_message(tmp_path, design, options, message):
    with pytest.raises(CaptureError, match=message):
        read(tmp_path, vcd(), design, **options)


@BOTH_WAYS
def test_of_two_instances_the_first_is_read_and_the_other_is_mentioned(tmp_path, design):
    second = upli_table(some_upli(tag=6)).within("tb.other")
    text = (TABLE.within("tb.dut") | second).vcd(clock="tb.clk tb.dut.clk tb.other.clk")
    first = read(tmp_path, text, design)
    assert first.rules == [] and first.says("tb.other")
    assert read(tmp_path, text, design, scope="other").rules == ["UPLI.rdrsp-matches-open-request"]


def test_names_tell_two_interfaces_of_one_scope_apart(tmp_path):
    def styled(table, prefix):
        short = {"vld": "valid", "credit": "crd", "rsp": "resp"}
        return table.renamed(
            lambda name: "_".join([prefix, *[short.get(w, w) for w in snake(name).split("_")]])
        )

    table = styled(TABLE, "north") | styled(upli_table(some_upli(tag=6)), "south")
    reading = read(tmp_path, vcd(table))
    (broken,) = [item for item in reading.items if hasattr(item, "violation")]
    assert [tap.name for tap in reading.taps] == ["north", "south"]
    assert broken.record.tap.name == "south"


def test_only_the_outer_interfaces_of_a_security_block_are_encrypted(tmp_path):
    """So a Response whose tag is not its Request's is a fault only on the inner ones."""
    names = "originator", "egress", "ingress", "completer"
    inner = upli_table(some_upli(tag=6))
    table = inner.without("(?!rst_n).*")
    design = f'{HEAD}role = "security"\n'
    for name in names:
        table |= inner.without("rst_n").renamed(f"{name}_{{}}".format)
        design += f'[{name}]\ninputs = "{name}_"\noutputs = "{name}_"\n'
    reading = read(tmp_path, vcd(table), design, settings={"judged": "both"})
    assert {tap.name for tap in reading.taps if tap.encrypted} == {"egress", "ingress"}
    at_fault = {item.record.tap.name for item in reading.items if isinstance(item, Broken)}
    assert at_fault == {"originator", "completer"}
