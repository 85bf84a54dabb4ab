"""Coverage counts what was sent and run, merges seeds, and is read by other tools."""

import json
import subprocess
from collections import Counter
from importlib.resources import files

import pytest
from lxml import etree
from ucis.report.coverage_report_builder import CoverageReportBuilder
from ucis.xml.xml_factory import XmlFactory

from ualink.cli.main import main
from ualink.conformance.coverage.lines import by_file, read_points
from ualink.conformance.coverage.merged import Group
from ualink.conformance.toolchain import ensure_toolchain
from ualink.protocol.bins import Cross

ONE_READ = """
from ualink.conformance.extend import case
from ualink.protocol.upli import Request

@case(roles="completer")
async def one_read(bench):
    await bench.reset()
    await bench.send([Request.read(0x44, 8, vc=2)])
"""


def test_holes_that_share_a_value_are_named_once():
    cross = Cross("x", {"a": "pq", "b": range(3)}, lambda a, b: (a, b) != ("p", "2"))
    counts = dict.fromkeys(cross.bins, 0) | {("q", "0"): 1, ("q", "2"): 4}
    assert Group("d", cross, "", counts).holes == ["a p: any", "b 1: any"]
    counts["p", "1"] = 1
    assert Group("d", cross, "", counts).holes == ["a p; b 0", "a q; b 1"]


def test_every_variant_is_run(capsys):
    assert main(["conform", "switch", "--every-variant", "--list", "--json"]) == 0
    assert [*json.loads(capsys.readouterr().out)] == ["switch", "switch:least-credit"]


def covered(tmp_path, *words):
    out = tmp_path / "out"
    assert main(["conform", *words, "--coverage", "-j", "1", "--out", str(out)]) == 0
    coverage = json.loads((out / "results.json").read_bytes())["coverage"]
    return out, {group["name"]: group for group in coverage["groups"]}, coverage["files"]


@pytest.mark.rtl
def test_one_read_under_three_seeds(tmp_path, capsys):
    (tmp_path / "mine.py").write_text(ONE_READ)
    words = "--cases", str(tmp_path / "mine.py"), "-k", "one_read", "--seeds", "3"
    out, groups, sources = covered(tmp_path, "completer", *words)
    commands = groups["UPLI commands, to the design"]
    assert (commands["hit"], commands["bins"]) == (1, 36)
    assert {"command Write: any", "VC 0: any"} <= set(commands["holes"])
    assert "VC 2: any" not in commands["holes"]
    assert "command Write: any" in (out / "report.html").read_text("utf-8")
    hit, lines = (sum(each[key] for each in sources) for key in ("hit", "lines"))
    assert 0 < hit < 0.9 * lines
    assert f"{hit} of {lines} lines" in capsys.readouterr().out
    records = (out / "coverage.info").read_text().splitlines()
    assert sum(line.startswith("DA:") and not line.endswith(",0") for line in records) == hit

    schema = etree.XMLSchema(etree.parse(str(files("ucis.xml") / "schema/ucis.xsd")))
    schema.assertValid(tree := etree.parse(out / "coverage.ucis.xml"))
    assert tree.xpath("//crossBin[@name='<Read,8 to 60,4>']/contents/@coverageCount") == ["3"]
    report = CoverageReportBuilder.build(XmlFactory.read(str(out / "coverage.ucis.xml")))
    (read,) = (each for each in report.covergroups if each.name == commands["name"])
    assert read.crosses[0].coverage == pytest.approx(100 / 36)


@pytest.mark.rtl
def test_replay_has_bins_and_no_line_counts_that_verilator_would_not(tmp_path, monkeypatch):
    kept = []

    def keeping(file, folder):
        kept.append(tmp_path / "kept.dat")
        kept[0].write_bytes(file.read_bytes())
        return Counter()

    monkeypatch.setattr("ualink.conformance.workers.workshop.read_points", keeping)
    _, groups, _ = covered(tmp_path, "dl", "-k", "lossy_link_soak")
    assert "flit damaged: any" not in groups["DL flits received"]["holes"]
    assert "flit replayed: any" not in groups["DL flits sent"]["holes"]
    toolchain = ensure_toolchain(print)
    command = toolchain.which("verilator_coverage"), "--write-info", tmp_path / "info", kept[0]
    subprocess.run(command, check=True, env=toolchain.environment)
    theirs, name = {}, ""
    for kind, _, value in (n.partition(":") for n in (tmp_path / "info").read_text().splitlines()):
        name = value if kind == "SF" else name
        if kind == "DA":
            theirs[name, int(value.split(",")[0])] = value.split(",")[1] != "0"
    ours = by_file(read_points(kept[0], tmp_path))
    mine = {(str(f.file), line): n > 0 for f in ours for line, n in f.counts.items()}
    assert mine.keys() == theirs.keys()
    assert [place for place, is_hit in mine.items() if is_hit and not theirs[place]] == []
