"""Which virtual pods UALinkSec protects, and what it forbids them (1.1, 9.4)."""

from collections.abc import Collection, Iterable, Mapping

from ualink.protocol.findings import Judge
from ualink.protocol.security import Security

NO_KEYS = "the reduction engine is in the Switch, which UALinkSec does not trust with keys"


def why_no_groups(accelerator: int) -> str:
    return (
        f"the virtual pod of accelerator {accelerator} is secured, so it has no groups: {NO_KEYS}"
    )


def check_security(
    virtual_pods: Iterable[Collection[int]], security: Mapping[int, Security], judge: Judge
) -> None:
    for members in virtual_pods:
        if not (secured := [each for each in members if each in security]):
            continue
        first, clear = secured[0], [each for each in members if each not in security]
        if fail := judge.check("SEC.cc-separate-pods", not clear):
            fail(
                "secured and other accelerators in separate virtual pods",
                f"accelerator {first} is secured, and its peer {clear[0]} is not",
            )
        others = [each for each in secured if security[each] != security[first]]
        if fail := judge.check("UPLI.vpod-same-security", not others):
            one, other = vars(security[first]), vars(security[others[0]])
            name = next(name for name in one if one[name] != other[name])
            fail(
                "the same security throughout a virtual pod",
                f"accelerators {first} and {others[0]} differ in {name}",
            )
