"""Errors that a TL finds in the flits it receives, by a scheme of its own (5.3)."""

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.tl.bench import INBOUND
from ualink.conformance.tl.forgeries import Forger, needs_auth
from ualink.conformance.tl.lone_bench import LoneTlBench
from ualink.conformance.tl.scenes import UNCOMPRESSED, inbound
from ualink.conformance.tl.terms import Terms
from ualink.protocol.rules import all_rules

_RULE = "TL.rx-error-stops-forwarding"


@case(roles=[Role.TL], rules=[_RULE])
async def illegal_flits_that_it_detects(bench: LoneTlBench) -> None:
    """Send each kind of illegal flit that the design claims to detect, and then a good Read."""
    facts, seed = bench.design.tl, bench.random.getrandbits(32)
    await bench.require(facts.detects, "the description has no tl.detects")

    async def start(auth: bool) -> None:
        await bench.reset(terms=Terms(auth=auth, packing=UNCOMPRESSED), seed=seed)
        await bench.until(lambda: bench.partner.ends[0].is_up)

    await start(min(facts.auth))
    began, (_, model) = bench.clocking.cycle, bench.pod.flow(INBOUND, bench.read(vc=bench.vcs[0]))
    await bench.complete(inbound(bench, [bench.read()]))
    patience = 2 * (bench.clocking.cycle - began)
    bench.misbehave()
    # Nothing says what becomes of the illegal flit itself.
    bench.excuse(*[r for r in all_rules() if r.startswith(("TL.", "UPLI.")) and r != _RULE])
    bench.answer = lambda _: None
    for error in facts.detects:
        auth = max(facts.auth) if needs_auth(error) else min(facts.auth)
        if needs_auth(error) and not auth:
            continue
        for flits in Forger(model, auth, bench.random).breaches(error):
            await start(auth)
            bench.expect_drop_mode()
            bench.link.driver.forged += flits
            await bench.quiet(patience)
            (follower,) = await bench.send(inbound(bench, [bench.read()]))
            await bench.quiet(patience)
            delivered = any(each.addr == follower.request.addr for each in bench.arrivals)
            expected = f"nothing more after a breach of {error}, which the design claims to detect"
            bench.expect(_RULE, not delivered, expected, "a later Read reached UPLI", flits)
