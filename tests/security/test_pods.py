"""Secured virtual pods: ciphertext on bit-exact links, its cost in time, and what is refused."""

from dataclasses import replace

import numpy as np
import pytest

from ualink.binding.errors import DescriptionError
from ualink.cli.main import main
from ualink.emulation import (
    AccessError,
    Emulation,
    Group,
    Links,
    Pod,
    PodError,
    ProgramError,
    Reduction,
    Security,
    SecurityError,
    read_pod,
)
from ualink.protocol import UsageError
from ualink.protocol.findings import Ledger
from ualink.protocol.phy import lane_mode
from ualink.protocol.phy.models import Impairments
from ualink.protocol.security import Profile
from ualink.protocol.security.block import FREE_TAGS
from ualink.protocol.station import AcceleratorStation, StationConfig
from ualink.protocol.tl import Device, StreamConfig
from ualink.protocol.tl.checks import LinkChecker
from ualink.protocol.tl.layouts import UREQ, URSP
from ualink.protocol.upli import Payload

SECRET = b"attack at dawn. " * 16
QUICK_TO_LOCK = replace(lane_mode("800G-R4"), marker_period=64)
HALF_SECURED = {"virtual_pods": [[0, 2], [1, 3]], "security": dict.fromkeys([0, 2], Security())}


def rolling(mode="integrity"):
    return Security(mode, derived_threshold=4, master_threshold=2)


async def exchange(acc):
    """Writes, reads and atomics both ways, and each checks what it gets."""
    peer, data = acc.peers[acc.rank - 1], SECRET * 10
    acc.write(peer, 0x1003, data)
    added = [acc.fetch_add(peer, 8, 1) for _ in range(4)]
    await acc.fence()
    assert await acc.read(peer, 0x1003, len(data)) == data
    return [await each for each in added]


def listen(link, config):
    """The TL flits that each end sends, as a checker reads them."""
    ledger, seen = Ledger(), []
    checker = LinkChecker(config, dict.fromkeys(Device, ledger))
    for port, sender in zip(link.ports, Device, strict=True):

        def source(own=port.dl.source, sender=sender):
            if flit := own():
                seen.append(checker.observe(sender, flit))
            return flit

        port.dl.source = source
    return ledger, seen


def shows_the_secret(seen):
    beats = [beat.data for found in seen for each in found.completed for beat in each.transfer.data]
    assert beats
    return any(SECRET[:16] in data.to_bytes(64, "little") for data in beats)


@pytest.mark.parametrize(
    ("security", "auth"),
    [
        (rolling(), True),
        (rolling("encryption"), False),
        (Security("encryption", profile=Profile(tags_without_integrity=True)), True),
    ],
    ids=["integrity", "encryption", "empty tags"],
)
def test_a_secured_link_carries_legal_uncompressed_ciphertext(security, auth):
    emulation = Emulation(Pod(2, security=security), Links())
    ledger, seen = listen(emulation.link(0), StreamConfig(auth=auth, encrypted=True))
    assert emulation.run(exchange) == {0: [0, 1, 2, 3], 1: [0, 1, 2, 3]}
    assert ledger.violations == []
    assert not shows_the_secret(seen)
    carriers = [each for found in seen for each in found.carriers]
    assert {each.ftype for each in carriers} == {UREQ, URSP}
    assert {bool(each.transfer.auth_tag) for each in carriers} == {security.mode == "integrity"}
    assert {(port.has_auth, port.is_encrypted) for port in emulation.link(0).ports} == {
        (auth, True)
    }


def test_keys_roll_under_load_on_noisy_links_and_no_two_ports_share_one():
    links = Links(impairments=Impairments(group_loss=0.01))
    emulation = Emulation(Pod(3, bifurcation="x2", security=rolling()), links)
    for start in 0, 4:
        assert emulation.run(exchange) == {n: [*range(start, start + 4)] for n in range(3)}
    tenants = [emulation.tenant(0, 0, port) for port in (0, 1)]
    assert all(tenant.swaps >= 3 and not tenant.alarms for tenant in tenants)
    assert sum(port.counters.replays for n in range(3) for port in emulation.link(n).ports)
    keys = [key for tenant in tenants for pair in tenant.masters.values() for key in pair]
    assert len({*keys}) == len(keys)
    assert {*emulation.transactions()} == {"Read", "Write", "WriteFull", "AtomicR"}


def test_keys_come_of_the_links_seed():
    pod = Pod(2, security=Security())
    first, again, other = (Emulation(pod, Links(seed=n)).tenant(0).masters[0, 1] for n in (1, 1, 2))
    assert first == again != other


def test_tags_wrap_short_of_those_of_key_rolls():
    emulation = Emulation(Pod(2, security=Security()), Links())
    emulation._flits.stations[0, 0]._next_tag = FREE_TAGS - 2
    assert emulation.run({0: exchange}) == {0: [0, 1, 2, 3]}


def test_one_switch_station_serves_a_secured_and_a_clear_virtual_pod():
    async def program(acc):
        await exchange(acc)
        algorithm = "ring" if acc.id in (0, 2) else "in-switch"
        return (await acc.all_reduce(np.ones(4, np.int32), algorithm=algorithm)).tolist()

    pod = Pod(4, bifurcation="x2", reduction=Reduction(), **HALF_SECURED)
    emulation = Emulation(pod, Links())
    _, secured = listen(emulation.link(0), StreamConfig(auth=True, encrypted=True))
    _, clear = listen(emulation.link(1), StreamConfig())
    assert emulation.run(program) == {n: [2] * 4 for n in range(4)}
    assert (shows_the_secret(secured), shows_the_secret(clear)) == (False, True)


def meddle(emulation, forge):
    """The Switch hands on what `forge` makes of the first Request from accelerator 0."""
    crossbar = emulation._flits.switches[0].crossbar
    offer = crossbar.offer

    def offer_forged(station, item):
        crossbar.offer = offer
        return all(offer(station, each) for each in forge(item))

    crossbar.offer = offer_forged


FORGERIES = {
    "altered": lambda request: [replace(request, addr=request.addr ^ 1 << 30)],
    "dropped": lambda request: [],
    "repeated": lambda request: [request, request],
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_meddling_switch_raises_an_alarm_until_there_are_new_keys(name):
    async def write(acc):
        await acc.write(2, 0, SECRET * 2)

    emulation = Emulation(Pod(4, **HALF_SECURED), Links())
    meddle(emulation, FORGERIES[name])
    words = "accelerator 2, station 0, port 0: a transaction from ID 0 failed its integrity check"
    for _ in range(2):
        with pytest.raises(SecurityError, match=words) as caught:
            emulation.run({0: write})
    assert caught.value.alarms == ((2, ("integrity", 0)),)
    landed = SECRET if name == "repeated" else bytes(256)
    assert emulation.memory(2).read(0, 512) == landed + bytes(256)
    assert emulation.memory(2).read(1 << 30, 256) == bytes(256)

    emulation.recover()
    emulation.run({0: write})
    assert emulation.memory(2).read(0, 512) == SECRET * 2
    assert len(emulation.tenant(0).masters[0, 2]) == 4
    assert [emulation.link(n).ports[0].counters.link_downs for n in (1, 3)] == [0, 0]


def test_a_cut_link_isolates_without_an_alarm_and_recovers_with_new_keys():
    async def interrupted(acc):
        writing = acc.write(1, 0, SECRET * 200)
        await acc.compute(300)
        emulation.link(0).cut()
        with pytest.raises(AccessError, match="CMPTO"):
            await writing

    emulation = Emulation(Pod(3, security=Security()), Links(QUICK_TO_LOCK))
    emulation.run({0: interrupted})
    emulation.link(0).mend()
    emulation.recover()
    assert emulation.run(exchange) == {n: [0, 1, 2, 3] for n in range(3)}


def test_what_waited_for_a_link_that_never_came_up_does_not_meet_the_new_keys():
    emulation = Emulation(Pod(2, security=Security()), Links(QUICK_TO_LOCK, watchdog_ps=1_000_000))
    emulation.link(1).cut()
    with pytest.raises(ProgramError, match="CMPTO"):
        emulation.run({0: lambda acc: acc.write(1, 0, SECRET)})
    emulation.link(1).mend()
    emulation.recover()
    assert emulation.run({0: exchange}) == {0: [0, 1, 2, 3]}
    assert emulation.memory(1).read(16, 16) == bytes(16)


def test_poison_crosses_without_an_alarm():
    async def read(acc):
        with pytest.raises(AccessError, match="poisoned data"):
            await acc.read(1, 0, 256)
        return await acc.read(1, 128, 128)

    emulation = Emulation(Pod(2, security=Security()), Links())
    emulation.memory(1).write(0, SECRET)
    emulation.memory(1).store(1, Payload(0, poisoned=True))
    assert emulation.run({0: read}) == {0: SECRET[128:]}


@pytest.mark.parametrize(("src", "dst"), [(0, 1), (1, 0)])
def test_nothing_passes_between_a_secured_virtual_pod_and_another(src, dst):
    emulation = Emulation(Pod(4, **HALF_SECURED), Links(watchdog_ps=400_000))
    with pytest.raises(ProgramError, match="share no virtual pod"):
        emulation.run({src: lambda acc: acc.write(dst, 0, SECRET)})
    assert emulation.memory(dst).read(0, 256) == bytes(256)


@pytest.fixture
def pod_file(tmp_path):
    def pod_file(text, count=4):
        (path := tmp_path / "pod.toml").write_text(f"format = 1\naccelerators = {count}\n{text}")
        return path

    return pod_file


WITH_AN_ENGINE = """virtual_pods = [[0, 2], [1, 3]]
switch.reduction = true
[[security]]
mode = "integrity"
accelerators = [0, 2]
"""


@pytest.mark.parametrize("fabric", ["untimed", "bit-exact", "timed"])
@pytest.mark.parametrize(
    "call",
    [
        lambda acc: acc.all_reduce(np.ones(4, np.int32), algorithm="in-switch"),
        lambda acc: acc.load_reduce(0, 1, "fp32"),
        lambda acc: acc.multicast(0, b"x"),
    ],
    ids=["all_reduce", "load_reduce", "multicast"],
)
def test_a_secured_virtual_pod_has_no_groups(call, fabric, pod_file):
    path = pod_file(WITH_AN_ENGINE)
    emulation = Emulation.bit_exact(path) if fabric == "bit-exact" else Emulation(path)
    if fabric == "untimed":
        emulation = Emulation(Pod(4, reduction=Reduction(), **HALF_SECURED))
    with pytest.raises(ProgramError, match=r"is secured, so it has no groups: .* keys"):
        emulation.run({0: call, 2: call})
    assert len(emulation.run({1: call, 3: call})) == 2


def test_the_command_leaves_in_switch_out_and_says_what_it_models(pod_file, capsys):
    command = ["emulate", str(pod_file(WITH_AN_ENGINE)), "--collective", "all-reduce"]
    assert main([*command, "--size", "4096"]) == 0
    output = capsys.readouterr().out
    assert [name in output for name in ("ring", "direct", "in-switch")] == [True, True, False]
    assert "UALinkSec (integrity) as a cost on the wire" in output
    assert main([*command, "--algorithm", "in-switch"]) == 2
    assert "is secured, so nothing is in-switch" in capsys.readouterr().err


def time_of(emulation, start):
    async def program(acc):
        await acc.read(1, 0, 4)  # The links come up.
        begun = acc.time_ns
        start(acc)
        await acc.fence()
        return acc.time_ns - begun

    return emulation.run({0: program})[0]


@pytest.mark.parametrize(
    "start",
    [
        lambda acc: [acc.write(1, at, bytes(64)) for at in range(0, 24 << 10, 64)],
        lambda acc: [acc.read(1, 0, 64) for _ in range(384)],
    ],
    ids=["writes", "reads"],
)
def test_a_timed_pod_charges_what_the_stations_take(start, pod_file):
    times = [time_of(Emulation(pod_file("", 2)), start)]
    for mode in "encryption", "integrity":
        path = pod_file(f'[security]\nmode = "{mode}"', 2)
        times.append(time_of(Emulation(path), start))
        assert times[-1] == pytest.approx(time_of(Emulation.bit_exact(path), start), rel=0.05)
    assert times[0] < times[1] < times[2]


def test_a_file_gives_the_same_security_as_python(pod_file):
    text = '[[security]]\nmode = "encryption"\nderived_threshold = 4\nmaster_threshold = 2'
    assert Emulation.bit_exact(pod_file(text)).pod == Pod(4, security=rolling("encryption"))


def test_security_stays_with_its_accelerators_when_a_pod_is_divided_anew(pod_file):
    controller = Emulation(pod_file(WITH_AN_ENGINE)).controller
    with pytest.raises(PodError, match="accelerator 0 is secured, and its peer 1 is not"):
        controller.partition([[0, 1], [2, 3]])
    assert controller.pod.virtual_pods == ((0, 2), (1, 3))
    controller.partition([[0], [2], [1, 3]])
    assert [*controller.pod.security] == [0, 2]


@pytest.mark.parametrize(
    ("security", "rule_id", "words"),
    [
        ({1: Security()}, "SEC.cc-separate-pods", "its peer 0 is not"),
        ({0: Security(), 1: Security("encryption")}, "UPLI.vpod-same-security", "differ in mode"),
        ({0: Security(), 1: rolling()}, "UPLI.vpod-same-security", "in derived_threshold"),
    ],
)
def test_a_pod_is_refused_under_the_rule_that_it_breaks(security, rule_id, words):
    with pytest.raises(PodError, match=words) as caught:
        Pod(2, security=security)
    assert caught.value.rules == (rule_id,)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: Pod(2, security="integrity"), r"such as Security\(\)"),
        (lambda: Pod(2, security={0: True}), r"such as Security\(\)"),
        (lambda: Pod(2, security={5: Security()}), "accelerator 5, which the pod lacks"),
        (
            lambda: Pod(2, security=Security(), reduction=Reduction([Group([(0, 0)], 256)])),
            "group 0: the virtual pod of accelerator 0 is secured",
        ),
        (lambda: Links(station=StationConfig(security=Security())), "is of virtual pods"),
        (lambda: StationConfig(security="on"), "security is a Security"),
        (
            lambda: AcceleratorStation(0, StationConfig(security=[None] * 2)),
            "2 entries, for 1 port",
        ),
        (lambda: Emulation(Pod(2, security=Security())).tenant(0), "only a bit-exact"),
        (lambda: Emulation(Pod(2), Links()).tenant(0), "in no secured virtual pod"),
        (lambda: Emulation(Pod(2, security=Security()), Links()).tenant(0, 1), "has no port"),
    ],
)
def test_a_mistake_is_refused_in_words(mistake, words):
    with pytest.raises(UsageError, match=words):
        mistake()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("derived_threshold = 0", r"\(entry 1\).derived_threshold: 0 is outside 1 to"),
        ("accelerators = [4]", r"\(entry 1\).accelerators: the pod has no accelerator 4"),
        ("accelerators = []", "give some IDs"),
        ('accelerators = ["some"]', "'some' is neither an ID nor a range"),
        ('[[security]]\nmode = "integrity"', r"\(entry 2\).* accelerator 0 is in an earlier"),
        ('key = "5eed5eed"', r"\(entry 1\).key"),
    ],
)
def test_a_mistake_in_a_file_is_refused_with_its_place(text, words, pod_file):
    with pytest.raises(DescriptionError, match=words) as caught:
        read_pod(pod_file(f'[[security]]\nmode = "integrity"\n{text}'))
    assert "pod.toml" in str(caught.value)
    assert "5eed" not in str(caught.value)


def test_only_ualink_is_secured():
    with pytest.raises(DescriptionError, match="security: it is for the kind ualink"):
        read_pod("nvl72", {"security.mode": "integrity"})
