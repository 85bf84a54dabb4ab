"""Coverage in the XML of Accellera's UCIS 1.0."""

from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ualink.conformance.coverage.merged import Coverage, Group

_NOWHERE = {"file": "1", "line": "1", "inlineCount": "1"}
"""The schema wants a place in a source for everything."""


def render(coverage: Coverage, rules: Mapping[str, int], *, passed: bool) -> bytes:
    """`rules` has the number of cases that exercised each rule."""
    now, files = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S"), coverage.files()
    root = Element("UCIS", ucisVersion="1.0", writtenBy="ualink", writtenTime=now)
    for number, name in enumerate(["ualink", *[str(each.file) for each in files]], 1):
        SubElement(root, "sourceFiles", fileName=name, id=str(number))
    tool = {"vendorId": "ualink", "vendorTool": "ualink", "vendorToolVersion": version("ualink")}
    run = {"logicalName": "conform", "testStatus": str(passed).lower(), "date": now}
    kind = {"historyNodeId": "0", "toolCategory": "UCIS:simulator", "ucisVersion": "1.0"}
    SubElement(root, "historyNodes", tool | run | kind)
    for number, each in enumerate(files, 2):
        blocks = SubElement(_instance(root, each.file.stem, number), "blockCoverage")
        for line, count in each.counts.items():
            statement = SubElement(blocks, "statement")
            SubElement(statement, "id", _NOWHERE | {"file": str(number), "line": str(line)})
            _contents(SubElement(statement, "bin"), count)
    groups = coverage.groups()
    for design in dict.fromkeys(group.design for group in groups):
        instance = _instance(root, design)
        for group in (each for each in groups if each.design == design):
            _group(_covergroup(instance, group.title), group)
    if rules:
        _coverpoint(_covergroup(_instance(root, "rules"), "rules exercised"), "rule", rules)
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def _instance(root: Element, name: str, file: int = 1) -> Element:
    key = str(len(root))
    names = {"name": name, "moduleName": name, "key": key, "instanceId": key}
    instance = SubElement(root, "instanceCoverages", names)
    SubElement(instance, "id", _NOWHERE | {"file": str(file)})
    return instance


def _covergroup(instance: Element, name: str) -> Element:
    group = SubElement(SubElement(instance, "covergroupCoverage"), "cgInstance", name=name, key="0")
    SubElement(group, "options")
    place = SubElement(group, "cgId", cgName=name, moduleName=instance.attrib["name"])
    for tag in "cginstSourceId", "cgSourceId":
        SubElement(place, tag, _NOWHERE)
    return group


def _coverpoint(group: Element, name: str, counts: Mapping[str, int]) -> None:
    point = SubElement(group, "coverpoint", name=name, key="0")
    SubElement(point, "options")
    for index, (value, count) in enumerate(counts.items()):
        entry = SubElement(point, "coverpointBin", name=value, key="0", type="bins")
        _contents(SubElement(entry, "range", {"from": str(index), "to": str(index)}), count)


def _group(element: Element, group: Group) -> None:
    axes = group.cross.axes
    for at, (axis, values) in enumerate(axes.items()):
        _coverpoint(element, axis, {value: group.total(at, value) for value in values})
    cross = SubElement(element, "cross", name=" x ".join(axes), key="0")
    SubElement(cross, "options")
    for axis in axes:
        SubElement(cross, "crossExpr").text = axis
    for each, count in group.counts.items():
        entry = SubElement(cross, "crossBin", name=f"<{','.join(each)}>", key="0", type="bins")
        for value, values in zip(each, axes.values(), strict=True):
            SubElement(entry, "index").text = str(values.index(value))
        _contents(entry, count)


def _contents(parent: Element, count: int) -> None:
    SubElement(parent, "contents", coverageCount=str(count))
