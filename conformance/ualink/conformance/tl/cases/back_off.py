"""The back-off modes that 5.10 recommends."""

from collections import Counter

from ualink.binding.description import TL_ROLES
from ualink.conformance.case import case
from ualink.conformance.tl.bench import TlBench
from ualink.conformance.tl.failures import SETTLING_CYCLES
from ualink.conformance.tl.scenes import (
    UNCOMPRESSED,
    dictate,
    release_a_backlog,
    request_field,
    require_caches,
    reset_for_backlogs,
    small_transfers,
)
from ualink.conformance.tl.terms import Terms
from ualink.protocol.rules import all_rules
from ualink.protocol.tl.checks.control import split
from ualink.protocol.tl.credits import credits_in
from ualink.protocol.tl.layouts import FLOW_CONTROL
from ualink.protocol.tl.models.choices import BACK_OFF_LIMITS
from ualink.protocol.tl.models.packer import KIND_OF_FIELD


def _rule(mode: str) -> str:
    return f"TL.backoff-{mode.replace('_', '-')}{'-off' * mode.endswith('cache')}"


async def _fullest_halves(bench: TlBench, modes: dict[str, int]) -> Counter[str]:
    """For each kind of field, the most in one Control Half-Flit while the design has a backlog."""
    await reset_for_backlogs(bench, Terms(back_off=modes))
    for compressible in (True, False):
        bench.device.error_chance = 0 if compressible else 1
        flows = small_transfers(bench, 24, compressible=compressible)
        for one_way in flows[:24], flows[24:]:
            await release_a_backlog(bench, one_way)
    fullest: Counter[str] = Counter()
    for found in bench.transmitted:
        fullest |= Counter(
            KIND_OF_FIELD[ftype]
            for _, ftype, word in (
                split(found.flit.lower).fields if found.carriers or found.credits else ()
            )
            if ftype != FLOW_CONTROL or any(credits_in(word))
        )
    return fullest


@case(roles=TL_ROLES, rules=map(_rule, BACK_OFF_LIMITS))
async def caps_on_each_kind_of_field(bench: TlBench) -> None:
    """Set each cap below what the design packs without it."""
    await bench.require_hooks("back_off")
    uncapped = await _fullest_halves(bench, {})
    for mode in BACK_OFF_LIMITS:
        bench.not_applicable("the design packs no more than one such field anyway", _rule(mode))
    for cap in (1, 2, 3, 4, 6):
        modes = {m: cap for m, caps in BACK_OFF_LIMITS.items() if cap in caps and uncapped[m] > cap}
        fullest = await _fullest_halves(bench, modes) if modes else Counter()
        for mode in modes:
            expected, kind = f"at most {cap} in a Control Half-Flit", mode.replace("_", " ")
            actual = f"{fullest[mode]} fields of {kind}"
            actual = "the design has no such mode" if mode in bench.modes_lacking else actual
            bench.expect(_rule(mode), fullest[mode] <= cap, expected, actual)


@case(roles=TL_ROLES, rules=[_rule("tx_cache")])
async def transmit_cache_turned_off(bench: TlBench) -> None:
    """Traffic that the design compresses goes uncompressed once its cache is off."""

    async def compressed(modes: dict[str, int]) -> int:
        await bench.reset(terms=Terms(back_off=modes))
        await bench.complete(small_transfers(bench, 8, compressible=True))
        kinds = [KIND_OF_FIELD[c.ftype] for found in bench.transmitted for c in found.carriers]
        return kinds.count("compressed_requests")

    await bench.require_hooks("back_off")
    await bench.require(await compressed({}), "the design compresses no Request anyway")
    count = await compressed({"tx_cache": 0})
    bench.expect(_rule("tx_cache"), not count, "no compressed Request", f"{count}")


@case(roles=TL_ROLES, rules=[_rule("rx_cache")])
async def receive_cache_turned_off(bench: TlBench) -> None:
    """Uncompressed Requests still arrive, even those that ask for a load. Nothing then hits."""
    await bench.require_hooks("back_off")
    await require_caches(bench)
    await bench.reset(terms=Terms(packing=UNCOMPRESSED, back_off={"rx_cache": 0}))
    is_there = not bench.modes_lacking
    bench.expect(_rule("rx_cache"), is_there, "a mode with the cache off", "the design has none")
    with bench.probing(_rule("rx_cache"), "uncompressed Requests with the receive cache off"):
        dictate(bench, request_field(bench, bench.read(), load=True))
        await bench.exercise(20)
    bench.expect_drop_mode()
    bench.excuse(*[rule for rule in all_rules() if rule.startswith(("TL.creq-", "UPLI."))])
    bench.answer = lambda _: None
    dictate(bench, hit := request_field(bench, read := bench.read(), hit=True))
    await bench.quiet(SETTLING_CYCLES)
    was_served = any(each.addr == read.addr for each in bench.arrivals)
    expected = "no address from a cache that is off"
    bench.expect(_rule("rx_cache"), not was_served, expected, "a compressed Read got one", [hit])
