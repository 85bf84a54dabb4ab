"""Results as JUnit XML: a test suite for each design, and a test case for each case and seed."""

import re
from xml.etree import ElementTree as ET

from ualink.conformance.reports.text import error_block, violation_block
from ualink.conformance.results import CaseResult, Results

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render(results: Results) -> bytes:
    root = ET.Element("testsuites", name="ualink conform")
    for design in results.designs:
        suite = ET.SubElement(root, "testsuite", name=design.name)
        suite.extend(_test_case(result) for result in results.cases if result.design is design)
    if problems := results.errors or ["No case ran."] * (
        results.count("skipped") == len(results.cases)
    ):
        suite = ET.SubElement(root, "testsuite", name="ualink")
        test = ET.SubElement(suite, "testcase", classname="ualink", name="the run")
        ET.SubElement(test, "error", message=problems[0].splitlines()[0]).text = "\n".join(problems)
    for element in (root, *root):
        counts = {
            "tests": "testcase",
            "failures": "failure",
            "errors": "error",
            "skipped": "skipped",
        }
        for attribute, tag in counts.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    ET.indent(root)
    text = ET.tostring(root, encoding="unicode", xml_declaration=False)
    return b'<?xml version="1.0" encoding="utf-8"?>\n' + _NOT_IN_XML.sub("\ufffd", text).encode()


def _test_case(result: CaseResult) -> ET.Element:
    outcome, name = result.outcome, f"{result.case.name}[seed {result.seed}]"
    test = ET.Element(
        "testcase", classname=result.design.name, name=name, time=f"{result.outcome.seconds:.2f}"
    )
    details = "\n\n".join(violation_block(result, violation) for violation in outcome.violations)
    if outcome.status == "failed":
        broken = ", ".join(violation.rule for violation in outcome.violations if violation.fails)
        ET.SubElement(test, "failure", message=broken).text = details
    elif outcome.status == "error":
        ET.SubElement(test, "error", message=outcome.reason).text = error_block(result)
    elif outcome.status == "skipped":
        ET.SubElement(test, "skipped", message=outcome.reason)
    elif outcome.status == "waived":
        reasons = [f"{waiver.rule} is waived: {waiver.reason}" for waiver, _ in outcome.waived]
        ET.SubElement(test, "system-out").text = "\n".join([*reasons, details]).strip()
    elif details:
        ET.SubElement(test, "system-out").text = details
    return test
