from dataclasses import FrozenInstanceError, replace

import pytest

from ualink.emulation import Emulation, Pod
from ualink.protocol import UsageError
from ualink.protocol.upli import DEFAULT_ATOMICS

ADD = DEFAULT_ATOMICS[0]


def test_a_pod_is_a_value_that_nothing_can_change():
    groups, table = [[0, 1], [2]], {0: ADD}
    pod = Pod(3, virtual_pods=groups, atomics=table)
    groups[1].append(7)
    table.clear()
    assert {pod} == {Pod([0, 1, 2], virtual_pods=((0, 1), (2,)), atomics={0: ADD})}
    assert replace(pod, stations=2).stations == 2
    with pytest.raises(FrozenInstanceError):
        pod.stations = 2
    with pytest.raises(TypeError):
        pod.atomics[1] = ADD


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"accelerators": 1025}, "would need ID 1024.*10-bit"),
        ({"accelerators": [0, 1024]}, "no ID 1024.*10-bit"),
        ({"accelerators": [-1]}, "no ID -1"),
        ({"accelerators": 0}, "at least one accelerator"),
        ({"accelerators": 2.0}, "is an integer"),
        ({"accelerators": "4"}, "is an integer"),
        ({"accelerators": [3, 3]}, "two accelerators have ID 3"),
        ({"stations": 0}, "at least one station"),
        ({"bifurcation": "x3"}, "'x4', 'x2' or 'x1'"),
        ({"virtual_pods": [0, 1]}, "list of lists"),
        ({"virtual_pods": []}, "at least one virtual pod"),
        ({"virtual_pods": [[0], []]}, "at least one member"),
        ({"virtual_pods": [[0, 9]]}, "accelerator 9, which the pod lacks"),
        ({"virtual_pods": [[0, 1], [1, 2]]}, "accelerator 1 twice"),
        ({"memory_bytes": 1000}, "multiple of 256"),
        ({"memory_bytes": 1 << 58}, r"to 2\*\*57"),
        ({"atomics": {32: ADD}}, "OpTypes, 0 to 31"),
        ({"atomics": {0: "add"}}, "AtomicOperation"),
        ({"atomics": {0: ADD, 1: ADD}}, "named 'add'"),
        ({"atomics": {0: replace(ADD, operands=3)}}, "one or two operands"),
    ],
)
def test_a_bad_description_is_refused_with_the_reason(settings, message):
    with pytest.raises(UsageError, match=message):
        Pod(**{"accelerators": 4, **settings})


def test_ranks_follow_the_virtual_pods():
    async def who(acc):
        return acc.id, acc.rank, acc.peers

    results = Emulation(Pod([1023, 5, 0, 9], virtual_pods=[[1023, 0], [9]])).run(who)
    assert list(results.values()) == [
        (0, 1, (1023, 0)),
        (5, 0, (5,)),
        (9, 0, (9,)),
        (1023, 0, (1023, 0)),
    ]
