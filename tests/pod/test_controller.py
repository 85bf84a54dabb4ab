"""Pod files, and what the pod controller makes of them."""

import pytest

from support.pod_faults import IN_FILES, IN_TABLES, TWO_PLANES
from ualink.emulation import AccessError, Emulation, PodError, controller, read_pod
from ualink.emulation.podfile.reading import PRESETS
from ualink.protocol import UalinkError
from ualink.protocol.rules import rule


@pytest.fixture
def emulation_of(tmp_path):
    def emulation_of(text):
        count = "accelerators = 4\n" * ("accelerators =" not in text)
        (path := tmp_path / "pod.toml").write_text(f"format = 1\n{count}{text}")
        return Emulation(path)

    return emulation_of


async def reach(acc):
    """The IDs that answer."""
    found = []
    for peer, read in [(peer, acc.read(peer, 0, 4)) for peer in acc.peers]:
        await read
        found.append(peer)
    return found


def status_of(emulation, src, dst):
    async def program(acc):
        try:
            await acc.read(dst, 0, 4)
        except AccessError as error:
            return error.status.name
        return "OKAY"

    return emulation.run({src: program})[src]


@pytest.mark.parametrize("rule_id", IN_FILES)
def test_a_broken_rule_is_named(rule_id, emulation_of):
    if rule(rule_id).level == "should":
        (warning,) = emulation_of(IN_FILES[rule_id]).controller.warnings
        assert warning.startswith(rule_id)
        return
    with pytest.raises(PodError, match=rule_id) as caught:
        emulation_of(IN_FILES[rule_id])
    assert caught.value.rules == (rule_id,)


@pytest.mark.parametrize("rule_id", IN_TABLES)
def test_the_controller_audits_its_own_routes(rule_id, emulation_of, monkeypatch):
    def with_a_mistake(*arguments, sound=controller.program_routes):
        tables = sound(*arguments)
        tables[0].__setitem__(*IN_TABLES[rule_id])
        return tables

    text = "virtual_pods = [[0, 1], [2]]"
    assert emulation_of(text).controller.warnings == []
    monkeypatch.setattr(controller, "program_routes", with_a_mistake)
    if rule(rule_id).level == "should":
        assert emulation_of(text).controller.warnings[0].startswith(rule_id)
    else:
        with pytest.raises(PodError, match=rule_id):
            emulation_of(text)


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_is_sound_and_has_sources(name):
    emulation = Emulation(name)
    assert emulation.controller.warnings == []
    assert any("way" in source for source in read_pod(name).sources)
    assert status_of(emulation, 0, emulation.pod.accelerators[-1]) == "OKAY"


def test_any_legal_cabling_is_routed(emulation_of):
    crossed = """
    [cables]
    "Accelerator 0, port 0" = "SWITCH 1 port 1"
    "acc0 port 1" = "sw0 port 0"
    "accelerator 1 port 1" = "switch 1 port 0"
    """
    emulation = emulation_of(f'{TWO_PLANES}ids = [9, "3-4", 1023]\n{crossed}')
    assert emulation.run(reach)[9] == [9, 3, 4, 1023]
    assert [emulation.controller.plane_of(9, port) for port in (0, 1)] == [1, 0]


def test_a_large_switch_is_split(emulation_of):
    emulation = emulation_of('bifurcation = "x1"\nswitch.ports = 8')
    assert emulation.controller.planes == 4
    assert emulation.run(reach)[0] == [0, 1, 2, 3]


def test_virtual_pods_are_set_up_and_torn_down(emulation_of):
    emulation = emulation_of('bifurcation = "x1"\nvirtual_pods = ["0-1", [2]]')
    assert emulation.run({0: reach}) == {0: [0, 1]}
    assert [status_of(emulation, 3, 3), status_of(emulation, 0, 2)] == ["CMPTO"] * 2
    assert status_of(emulation, 0, 1) == "CMPTO", "the watchdog has isolated it"
    emulation.controller.partition([[0, 2], [3]])
    emulation.recover()
    assert [status_of(emulation, 0, peer) for peer in (2, 1)] == ["OKAY", "CMPTO"]
    with pytest.raises(PodError, match="in-one-vpod"):
        emulation.controller.partition([[0, 2], [2]])
    assert emulation.pod.virtual_pods == ((0, 2), (3,))


def test_more_than_1024_is_a_what_if(emulation_of):
    with pytest.raises(PodError, match=r"(?s)ten bits; but ID 1024.*what_if = true"):
        emulation_of("accelerators = 1025")
    emulation = emulation_of('accelerators = 4096\nwhat_if = true\nbifurcation = "x1"')
    assert status_of(emulation, 4095, 1024) == "OKAY"
    with pytest.raises(UalinkError, match="ID 1024"):
        Emulation.bit_exact(emulation.controller.file)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("accelerators = 4097\nwhat_if = true", "accelerators: 4097 is outside 1 to 4,096"),
        ("link.latncy_ns = 5", "link.latncy_ns: unknown key; did you mean latency_ns"),
        ("link.latency_ns = -1", "link.latency_ns: -1.0 is outside"),
        ("link.gbytes = 50", "it is for the kind switch or mesh or host"),
        ("link.lane_gbps = 400", "100 or 200, not 400"),
        ('kind = "Mesh"', "link.gbytes: this key is required"),
        (
            'kind = "mesh"\nlink.gbytes = 1\nmesh.pairs = [[0, 1], [2, 3]]',
            "joins accelerators 0 and 2",
        ),
        ('kind = "mesh"\nlink.gbytes = 1\nmesh.pairs = [[0, 4]]', "not two of the accelerators"),
        ('accelerators = 1024\nbifurcation = "x1"\nswitch.reduction = true', "an ID of its own"),
        ('virtual_pods = [["3-1"]]', "'3-1' is neither an ID nor a range"),
        ("virtual_pods = [[0, 7]]", "names accelerator 7, which the pod lacks"),
        ("virtual_pods = [0, 1]", "give one or more lists"),
        ("virtual_pods = []", "give one or more lists"),
        ("virtual_pods = [[]]", "at least one member"),
        ("ids = [0, 1, 2, 99]\nswitch.table_entries = 16", "cannot route ID 99"),
        ("ids = [4, 5, 6, 7]\nscale_out.gbytes = 50", "ids: not with scale_out"),
        ('cables."gpu 0 port 0" = "none"', 'is not like "accelerator 3"'),
        ('cables."accelerator 0 port 1" = "none"', "has ports 0 to 0, so no 1"),
        ('[cables]\n"acc0 port 0" = "sw0 port 1"\n"acc1 port 0" = "sw0 port 1"', "port 1 has two"),
        ('devices."switch 3".stations = [0]', "the pod has no switch 3"),
    ],
)
def test_a_bad_file_is_explained(text, message, emulation_of):
    with pytest.raises(UalinkError, match=message):
        emulation_of(text)
