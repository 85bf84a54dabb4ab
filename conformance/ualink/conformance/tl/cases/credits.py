"""Flow control between two TLs (5.8)."""

from collections import Counter
from dataclasses import replace
from itertools import chain, repeat

from ualink.binding.description import TL_ROLES, Role
from ualink.conformance.case import case
from ualink.conformance.tl.bench import OUTBOUND, TlBench
from ualink.conformance.tl.scenes import (
    LEAST_GRANT,
    answers_kept_back,
    both_ways,
    inbound,
    outbound,
    release_a_backlog,
)
from ualink.conformance.tl.terms import Terms
from ualink.conformance.tl.traffic import Flow
from ualink.conformance.upli.bench import LEAST_CREDIT, PLAIN
from ualink.protocol.tl.checks.control import split
from ualink.protocol.tl.credits import (
    POOL_AND_VCS,
    REQUEST_DATA,
    RESPONSE_DATA,
    Account,
    CreditClass,
    merged,
)
from ualink.protocol.tl.flits import SECTORS
from ualink.protocol.tl.models import Grant, Packing
from ualink.protocol.tl.models.choices import Counts
from ualink.protocol.upli import REQ

_NOTHING: Counts = (0, 0, 0, 0, 0)
_VCS_ONLY = Grant.alike(0, 0, 8, 32)
_LONGEST_FLOOD = 300
_LARGEST_GRANT_BITS = 10
"""64 KiB of buffers, which a link of 800 Gb/s fills in less than a microsecond."""
_COMMANDS = CreditClass.REQUEST_CMD, CreditClass.RESPONSE_CMD


def _only(vc: int | None, count: int) -> Counts:
    pool, *each = [count * (account == vc) for account in (None, 0, 1, 2, 3)]
    return pool, each[0], each[1], each[2], each[3]


def _spending(bench: TlBench, count: int, request_vc: int, response_vc: int) -> list[Flow]:
    """The design sends long writes on one VC, and long Read Responses on another."""
    writes = [bench.write(4, request_vc, full=True) for _ in range(count)]
    reads = [bench.read(4, response_vc) for _ in range(count)]
    return [*outbound(bench, writes), *inbound(bench, reads)]


@case(roles=TL_ROLES, rules=["TL.credit-any-grant-mix", "TL.credit-request-cmd"], tour=True)
async def least_grant_of_each_kind(bench: TlBench) -> None:
    """Grant the least that lets a burst pass: pool credits alone, VC credits alone, and both."""
    grants = LEAST_GRANT, Grant.alike(0, 0, 1, 4), Grant.alike(1, 4, 1, 4), Grant.alike(2, 4, 1, 9)
    await bench.copes_with(
        "TL.credit-any-grant-mix",
        "a grant of few credits, or of only one kind",
        *[Terms(grant=grant) for grant in grants],
        count=30,
    )


@case(roles=[Role.TL], rules=["TL.credit-any-grant-mix"])
async def large_grants_on_the_link(bench: TlBench) -> None:
    """Grant powers of two, which a balance that wraps takes for none. It may saturate."""
    most = max(bench.design.largest_grant, *Grant().request_data)
    await bench.reset()
    await bench.complete(_spending(bench, 1, 0, 0))
    with bench.probing("TL.credit-any-grant-mix", "a grant of many credits"):
        for bits in range(3, min(most.bit_length(), _LARGEST_GRANT_BITS + 1)):
            many = _only(None, 1 << bits)
            shared = Grant(request_data=many, response_data=_NOTHING, shared_data=True)
            for grant in Grant(many, many, many, many), shared:
                await bench.reset(terms=Terms(grant=grant))
                await bench.complete(_spending(bench, 1, 0, 0))
        each_vc = 0, 16, 32, 64, 128
        await bench.reset(terms=Terms(grant=Grant(each_vc, each_vc, each_vc, each_vc)))
        await bench.complete(flow for vc in bench.vcs for flow in _spending(bench, 1, vc, vc))


@case(roles=[Role.TL], rules=["TL.init-credits-configured"])
async def design_grants_what_it_declares(bench: TlBench) -> None:
    """Each port's initial credits are as the description has them. Shared pools count as one."""
    declared = {each: getattr(bench.design.tl.grant, each) for each in CreditClass}
    await bench.require(any(declared.values()), "the description has no tl.grant")
    for shared_data in bench.design.tl.shared_data or [None]:
        await bench.reset(ports=bench.most_ports, terms=Terms(shared_data=shared_data))
        for port in range(bench.most_ports):
            stream, due, found = bench.stream(port), Counter[Account](), Counter[Account]()
            is_one_pool = stream.shared_data and declared[REQUEST_DATA] and declared[RESPONSE_DATA]
            for each, counts in declared.items():
                padded = chain(counts, repeat(0)) if counts else ()
                for vc, count in zip(POOL_AND_VCS, padded, strict=False):
                    account = Account(each, vc)
                    due[merged(account, bool(is_one_pool))] += count
                    found[merged(account, bool(is_one_pool))] += stream.granted[account]
            for account, count in due.items():
                expected, actual = f"{count} of ({account}) on port {port}", found[account]
                bench.expect("TL.init-credits-configured", actual == count, expected, f"{actual}")


@case(roles=TL_ROLES, rules=["TL.credit-request-data", "TL.credit-response-data"])
async def data_credits_run_out_first(bench: TlBench) -> None:
    """A burst of each length meets a data account that is one credit short of it."""
    shared = Grant(request_data=_only(None, 4), response_data=_NOTHING, shared_data=True)
    for grant in Grant.alike(16, 4), Grant.alike(0, 0, 16, 4), shared:
        await bench.reset(terms=Terms(grant=grant))
        await bench.until(lambda: bench.partner.ends[0].is_up)
        for beats in range(1, bench.max_beats + 1):
            lengths, vc = [*[1] * (5 - beats), beats], bench.vcs[0]
            writes = outbound(bench, [bench.write(n, vc) for n in lengths])
            reads = inbound(bench, [bench.read(n, vc) for n in lengths])
            for flows in (writes, reads) if grant.shared_data else ([*writes, *reads],):
                await release_a_backlog(bench, flows)


@case(roles=TL_ROLES, rules=["TL.fc-layout"])
async def each_group_of_a_credit_field(bench: TlBench) -> None:
    """Each class gets another account and count, among them a count that is its top bit alone."""
    await bench.reset(terms=Terms(grant=Grant.alike(3, 15, 3, 15)))
    await bench.complete(_spending(bench, 4, 0, 0))
    with bench.probing("TL.fc-layout", "a different account and count in each group"):
        accounts = [None, *bench.vcs]
        for request_vc, response_vc in zip(accounts, [*accounts[1:], None], strict=True):
            counts = [4, 1, 16, 4] if request_vc in (None, 1, 3) else [1, 4, 4, 16]
            vcs = request_vc, response_vc, request_vc, response_vc
            cmds, answers, data, answer_data = map(_only, vcs, counts)
            await bench.reset(terms=Terms(grant=Grant(cmds, answers, data, answer_data)))
            await bench.until(lambda: bench.partner.ends[0].is_up)
            await release_a_backlog(bench, _spending(bench, 6, request_vc or 0, response_vc or 0))


@case(roles=TL_ROLES, rules=["TL.fc-pool-ignores-vc"])
async def vc_bits_on_pool_credits(bench: TlBench) -> None:
    """Pool credits come with VC bits that are not 0."""
    await bench.copes_with(
        "TL.fc-pool-ignores-vc",
        "VC bits in a group with t = 0",
        Terms(grant=LEAST_GRANT, packing=Packing(junk_in_pool_vcs=True)),
        control=Terms(grant=LEAST_GRANT),
        count=30,
    )


@case(roles=TL_ROLES, rules=["TL.fc-rx-full-rate"])
async def eight_credit_fields_in_every_flit(bench: TlBench) -> None:
    """The least grant for each VC comes one credit to a field, so the loss of any one shows."""
    grant = Grant.alike(0, 0, 1, 4)

    async def spend_all() -> None:
        await bench.complete(flow for vc in bench.vcs for flow in _spending(bench, 1, vc, vc))

    await bench.reset(terms=Terms(grant=grant))
    await spend_all()
    with bench.probing("TL.fc-rx-full-rate", "eight flow-control fields in flit after flit"):
        await bench.reset(terms=Terms(grant=grant, packing=Packing(lone_credits=True)))
        await spend_all()
        assert all(len(split(f.flit.lower).fields) == SECTORS for f in bench.received[:5])


@case(roles=TL_ROLES, rules=["TL.init-starts-empty"])
async def no_link_credit_after_reset(bench: TlBench) -> None:
    """Grant plenty, reset, and then grant nothing in one class after another."""
    await bench.reset()
    await bench.exercise(10)
    with bench.probing("TL.init-starts-empty", "a reset after which a class gets no credit"):
        # With its buffers unshared, a partner must grant some data credit of each class.
        unusable = _only(3, 1)
        for grant in (
            Grant(request_cmd=_NOTHING, response_cmd=_NOTHING),
            Grant(request_data=unusable, response_data=unusable),
        ):
            await bench.reset(terms=Terms(grant=grant))
            await bench.send(_spending(bench, 3, 0, 0))
            await bench.quiet()
            await bench.reset()
            await bench.exercise(6)


@case(roles=TL_ROLES, rules=["TL.init-before-traffic", "TL.init-done-sent"])
async def late_end_of_the_initial_release(bench: TlBench) -> None:
    """Grant at once, and send the message that ends the release only when the design has work."""
    await bench.reset(connect=False)
    for end in bench.partner.ends:
        end.delays_release = True
    await bench.connect()
    await bench.send(bench.random_flows(10, directions=[OUTBOUND]))
    await bench.quiet(100)
    for end in bench.partner.ends:
        end.delays_release = False


@case(roles=TL_ROLES, rules=["TL.credit-be-free"])
async def byte_enables_cost_nothing(bench: TlBench) -> None:
    """With just four data credits, four-beat Writes go as WriteFulls do."""
    await bench.reset(terms=Terms(grant=LEAST_GRANT))
    await bench.complete(both_ways(bench, [bench.write(4, full=True) for _ in range(4)]))
    with bench.probing("TL.credit-be-free", "payloads that end in byte enables"):
        await bench.complete(both_ways(bench, [bench.write(n) for n in (4, 1, 4, 2, 3, 4)]))


@case(roles=TL_ROLES, rules=["TL.credit-rx-honours-grant"], tour=True)
async def spend_every_link_credit(bench: TlBench) -> None:
    """Stall the design's UPLI side, and meanwhile spend all that it granted, on any VC."""

    async def flood(beats: int, *, stalled: bool) -> None:
        granted = bench.stream().granted
        fields = max(sum(n for (c, _), n in granted.items() if c is each) for each in _COMMANDS)
        # A design may repay a Read Response's field at once, and then only data credits bind.
        data = sum(
            n
            for (each, _), n in granted.items()
            if each is RESPONSE_DATA or (each is REQUEST_DATA and bench.stream().shared_data)
        )
        count, reads = (
            min(most + 8, _LONGEST_FLOOD) if stalled else 8
            for most in (fields, max(fields, data // beats if beats else 0))
        )
        vcs = [bench.vcs[n % len(bench.vcs)] for n in range(reads)]
        longest = min(beats, bench.partner.longest_response)
        asked = [bench.read(longest, vc) if beats else bench.write(vc=vc) for vc in vcs]
        answers = await answers_kept_back(bench, asked)
        bench.withhold_credits(bench.agents, 0b1111 * stalled)
        for part in answers:
            bench.partner.ends[0].submit(part)
        requests = [bench.write(beats, vc) if beats else bench.read(vc=vc) for vc in vcs[:count]]
        await bench.send(inbound(bench, requests))
        await bench.quiet(32)
        bench.withhold_credits(bench.agents, 0)
        await bench.drain()

    await bench.reset(LEAST_CREDIT)
    await flood(4, stalled=False)
    with bench.probing("TL.credit-rx-honours-grant", "a partner that spends every credit at once"):
        for shared_data in bench.design.tl.shared_data or [None]:
            await bench.reset(LEAST_CREDIT, terms=Terms(shared_data=shared_data))
            for beats in (4, 1, 3) if shared_data else (0, 1, 4):
                await flood(beats, stalled=True)


@case(roles=TL_ROLES, rules=["TL.credit-shared-data-pool"])
async def partner_shares_its_data_buffers(bench: TlBench) -> None:
    """The partner sets the flag, and grants its data pool in one class, the other, or both."""
    grants = [
        Grant(request_data=_only(None, first), response_data=_only(None, second), shared_data=True)
        for first, second in ((8, 0), (0, 8), (4, 4))
    ]
    await bench.copes_with(
        "TL.credit-shared-data-pool",
        "a partner with Shared Data Buffers",
        *[Terms(grant=grant) for grant in grants],
        control=Terms(grant=Grant.alike(32, 8)),
        count=30,
    )


@case(roles=TL_ROLES, rules=["TL.init-shared-flag"])
async def design_says_whether_it_shares(bench: TlBench) -> None:
    """The flag in the design's message is as the description has it."""
    modes = bench.design.tl.shared_data
    await bench.require(modes, "the description has no tl.shared_data")
    for shared_data in modes:
        await bench.reset(terms=Terms(shared_data=shared_data))
        flag = bench.stream().shared_data
        expected = f"the Shared Data Buffer flag {shared_data:d}"
        bench.expect("TL.init-shared-flag", flag == shared_data, expected, f"{flag:d}")
        await bench.exercise(20)


@case(roles=TL_ROLES, rules=["TL.credit-independent-of-upli"])
async def other_kind_of_credit_on_the_link(bench: TlBench) -> None:
    """What was paid for from the pool on UPLI must go on a VC credit, and the reverse."""

    async def traffic(*, pool_on_upli: bool, pool_on_link: bool) -> None:
        terms = Terms(grant=Grant() if pool_on_link else _VCS_ONLY)
        await bench.reset(replace(PLAIN, pool_chance=pool_on_upli), terms=terms)
        for _ in range(4):
            await bench.exercise(3)

    await bench.reset()
    pool, each_vc = bench.ingress.checker.credits(REQ).granted(0, bench.vcs[0])
    kinds = [*[True] * bool(pool), *[False] * bool(each_vc)]
    for is_pool in kinds:
        await traffic(pool_on_upli=is_pool, pool_on_link=is_pool)
    with bench.probing("TL.credit-independent-of-upli", "one kind of credit on each side"):
        for is_pool in kinds:
            await traffic(pool_on_upli=is_pool, pool_on_link=not is_pool)
