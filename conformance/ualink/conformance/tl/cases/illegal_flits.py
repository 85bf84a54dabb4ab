"""Errors that a TL finds in the flits it receives, by a scheme of its own (5.3)."""

from collections.abc import Iterable
from dataclasses import replace

from ualink.binding.description import Role
from ualink.conformance.case import case
from ualink.conformance.tl.bench import INBOUND
from ualink.conformance.tl.forgeries import Forger, needs_auth
from ualink.conformance.tl.lone_bench import LoneTlBench
from ualink.conformance.tl.overruns import OVERRUNS, overrun
from ualink.conformance.tl.scenes import UNCOMPRESSED, all_released, inbound
from ualink.conformance.tl.terms import Terms
from ualink.conformance.upli.bench import LEAST_CREDIT
from ualink.protocol.rules import all_rules
from ualink.protocol.tl.credits import REQUEST_DATA, RESPONSE_DATA, Account, CreditClass

_RULE = "TL.rx-error-stops-forwarding"


async def _warm_up(bench: LoneTlBench) -> int:
    """Show that a Read arrives. Returns how long a silence means that one does not."""
    began = bench.clocking.cycle
    await bench.complete(inbound(bench, [bench.read()]))
    bench.misbehave()
    # Nothing says what becomes of the illegal flit itself.
    bench.excuse(*[r for r in all_rules() if r.startswith(("TL.", "UPLI.")) and r != _RULE])
    bench.answer = lambda _: None
    return 2 * (bench.clocking.cycle - began)


async def _expect_stopped(
    bench: LoneTlBench, error: str, patience: int, history: Iterable[object]
) -> None:
    await bench.quiet(patience)
    (follower,) = await bench.send(inbound(bench, [bench.read()]))
    await bench.quiet(patience)
    delivered = any(each.addr == follower.request.addr for each in bench.arrivals)
    expected = f"nothing more after a breach of {error}, which the design claims to detect"
    bench.expect(_RULE, not delivered, expected, "a later Read reached UPLI", history)


@case(roles=[Role.TL], rules=[_RULE])
async def illegal_flits_that_it_detects(bench: LoneTlBench) -> None:
    """Send each kind of illegal flit that the design claims to detect, and then a good Read."""
    facts, seed = bench.design.tl, bench.random.getrandbits(32)
    errors = [error for error in facts.detects if error not in OVERRUNS]
    await bench.require(errors, "the description's tl.detects names no illegal flit")

    async def start(auth: bool) -> None:
        await bench.reset(terms=Terms(auth=auth, packing=UNCOMPRESSED), seed=seed)
        await bench.until(lambda: bench.partner.ends[0].is_up)

    await start(min(facts.auth))
    _, model = bench.pod.flow(INBOUND, bench.read(vc=bench.vcs[0]))
    patience = await _warm_up(bench)
    for error in errors:
        auth = max(facts.auth) if needs_auth(error) else min(facts.auth)
        if needs_auth(error) and not auth:
            continue
        for flits in Forger(model, auth, bench.random).breaches(error):
            await start(auth)
            bench.expect_drop_mode()
            bench.link.driver.forged += flits
            await bench.until(lambda: not bench.link.driver.forged)
            await _expect_stopped(bench, error, patience, filter(None, flits))


@case(roles=[Role.TL], rules=[_RULE])
async def credit_overruns_that_it_detects(bench: LoneTlBench) -> None:
    """With UPLI stalled, spend one credit more than an account holds, and then send a good Read."""
    facts = bench.design.tl
    errors = [error for error in facts.detects if error in OVERRUNS]
    await bench.require(errors, "the description's tl.detects names no rule of credits")
    await bench.reset()
    await bench.until(lambda: bench.partner.ends[0].is_up)
    patience, tried = await _warm_up(bench), False

    def trials(credit_class: CreditClass) -> list[tuple[int | None, Terms]]:
        plain = Terms(shared_data=min(facts.shared_data, default=None))
        can_share = credit_class in (REQUEST_DATA, RESPONSE_DATA) and len({*facts.shared_data}) > 1
        shared = [(None, replace(plain, shared_data=True))] * can_share
        return [(None, plain), (bench.random.choice(bench.vcs), plain), *shared]

    for error in errors:
        for vc, terms in trials(OVERRUNS[error]):
            await bench.reset(LEAST_CREDIT, terms=terms)
            await all_released(bench)
            bench.withhold_credits(bench.agents)
            account = Account(OVERRUNS[error], vc)
            if await overrun(bench, account, patience):
                tried = True
                await bench.quiet(patience)
                bench.withhold_credits(bench.agents, 0)
                await _expect_stopped(bench, error, patience, [f"one too many of ({account})"])
    await bench.require(tried, "no account of the design's can be emptied")
