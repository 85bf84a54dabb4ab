"""Members that fall silent."""

from collections.abc import Sequence

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.reduction.bench import ENGINE, ReductionBench
from ualink.conformance.switch.routing import Flow
from ualink.protocol.reduction.commands import Kind
from ualink.protocol.switch import SwitchPort
from ualink.protocol.upli import Response, Transaction
from ualink.protocol.upli.encodings import TAGS

_ENGINE = [Role.REDUCTION]
_LONGEST_TIMEOUT = 200_000
_ROUNDS_OF_SILENCE = 8


async def _require_timeouts(bench: ReductionBench, count: int = 1) -> None:
    timeout = bench.facts.timeout_cycles
    is_short = count * timeout <= _LONGEST_TIMEOUT
    await bench.require(is_short, f"a timeout of {timeout:,} cycles is too long")


async def _start_timing(bench: ReductionBench) -> list[SwitchPort]:
    await _require_timeouts(bench)
    members = await bench.start()
    await bench.complete(bench.random_commands(10))
    return members


async def _outlast(bench: ReductionBench, sent: Sequence[Transaction]) -> None:
    """Nothing moves until the timeout, which is no stall. The scoreboard notices a late one."""
    limits = bench.design.limits
    patience = bench.facts.timeout_cycles + limits.watchdog_slack_cycles + limits.stall_cycles
    await bench.within(lambda: all(each.response for each in sent), patience)
    await bench.until_answered(sent)


async def _time_out(bench: ReductionBench, silent: SwitchPort, count: int) -> None:
    """In group 0. A whole quota from one requester, at most."""
    requester, kinds = bench.groups[0][0][0], [*Kind] * count
    bench.silence([silent])
    commands = [bench.commands.any(0, 0, [kind]) for kind in kinds[: min(count, bench.facts.quota)]]
    await _outlast(bench, await bench.send((requester, ENGINE, each) for each in commands))
    bench.silence([])


@case(roles=_ENGINE, rules=["RED.timeout"])
async def a_member_is_slow_and_then_silent(bench: ReductionBench) -> None:
    """It answers just inside the timeout. Later it does not answer, while others answer badly."""
    members = await _start_timing(bench)
    bench.silence(members[-1:])
    await bench.send(bench.random_commands(1))
    await bench.cycles(bench.facts.timeout_cycles - bench.design.limits.watchdog_slack_cycles - 16)
    bench.silence([])
    bench.release()
    await bench.drain()
    for silent, bench.device.error_chance in (
        (members[-1], 0.0),
        (members[len(members) // 2], 0.5),
    ):
        await bench.set_group(0, members)
        await _time_out(bench, silent, 12)
    bench.release()


@case(roles=_ENGINE, rules=["RED.group-fails-alone"])
async def a_timeout_fails_one_group(bench: ReductionBench) -> None:
    """The same members go on in another group. The first works again once it is rewritten."""
    members = await _start_timing(bench)
    if last := bench.facts.groups - 1:
        await bench.set_group(last, members[::-1])
    await bench.set_group(0, members, size=512, atomics=False)
    await _time_out(bench, members[-1], 1)
    # Every other reason for a refusal comes before the group's failure.
    refused = [(at, ENGINE, bench.commands.load(0, 512)) for at in bench.switch_ports[:32]]
    await bench.until_answered(await bench.send(refused))
    await bench.until_answered(await bench.send(bench.random_commands(40)))
    bench.release()
    await bench.drain()
    if last:
        await bench.set_group(last, members)
    await bench.complete(bench.random_commands(20))
    await bench.set_group(0, members)
    await bench.complete(bench.random_commands(20))


async def _answer_late(bench: ReductionBench) -> None:
    bench.silence([])
    bench.release()
    await bench.drain()
    await bench.cycles(bench.design.limits.watchdog_slack_cycles)


@case(roles=_ENGINE, rules=["RED.group-fails-alone", "RED.timeout"])
async def timeouts_in_every_group(bench: ReductionBench) -> None:
    """No group fails while the engine idles. Then a full engine times out, in half at a time."""
    await _require_timeouts(bench, 3)
    await bench.reset(engine=True)
    await bench.set_every_group()
    await bench.cycles(bench.facts.timeout_cycles + bench.design.limits.watchdog_slack_cycles)
    await bench.complete(bench.one_command_each())
    numbers = [*bench.groups]
    members = bench.groups[numbers[0]][0]
    evens, odds = numbers[::2], numbers[1::2] or numbers

    async def fill(groups: Sequence[int], first_turn: int) -> None:
        turns = enumerate(members, first_turn)
        flows = [flow for turn, at in turns for flow in bench.filling(at, groups, turn)]
        await _outlast(bench, await bench.send(flows))

    for half, silent in ((evens, members[0]), (odds, members[-1])):
        bench.silence([silent])
        with bench.using_up_tags(silent):
            await fill(half, 0)
            if half is evens:  # The other groups go on, with none of the tags that timed out.
                bench.silence([])
                await fill(odds, len(members))
            await _answer_late(bench)
        await bench.complete(bench.one_command_each())
        for number in half:
            await bench.set_group(number, members)
    await bench.complete(bench.one_command_each())


async def _trickle(bench: ReductionBench, flows: Sequence[Flow]) -> list[Transaction]:
    """They meet an idle engine, at every phase of its timer, so an early timeout shows."""
    sent, longest = [], min(bench.facts.timeout_cycles // (2 * len(flows)), 6)
    for flow in flows:
        sent += await bench.send([flow])
        if gap := bench.random.randint(0, longest):
            await bench.cycles(gap)
    return sent


async def _answer_among(
    bench: ReductionBench, member: SwitchPort, late: list[tuple[int, Response]], flows: list[Flow]
) -> None:
    """These commands wait for the member, which first sends its late Responses."""
    wait = min(bench.facts.timeout_cycles // 4, 3 * len(flows) + 32)
    bench.silence([member])
    sent = await bench.send(flows)
    await bench.cycles(wait)
    for station, response in late:
        bench.respond(station, response)
    await bench.cycles(wait)
    bench.silence([])
    bench.release()
    await _outlast(bench, sent)


@case(roles=_ENGINE, rules=["RED.late-response-harmless"])
async def a_silent_member_uses_up_tags(bench: ReductionBench) -> None:
    """It answers every other round of commands. When it answers the rest, their tags are free."""
    await _require_timeouts(bench, _ROUNDS_OF_SILENCE + 1)
    requester, silent = members = await bench.start(most=2)
    await bench.complete(bench.random_commands(10))
    rounds = (bench.filling(requester, [0], turn) for turn in range(2 * _ROUNDS_OF_SILENCE + 2))
    late = []
    with bench.probing("RED.late-response-harmless", "a member that leaves many tags in use"):
        with bench.using_up_tags(silent):
            for turn in range(_ROUNDS_OF_SILENCE):
                if turn:
                    await _outlast(bench, await bench.send(next(rounds)))
                    await bench.set_group(0, members)
                bench.silence([silent])
                await _outlast(bench, await _trickle(bench, next(rounds)))
                bench.silence([])
                late.append(bench.kept_back)
                bench.kept_back = []
                await bench.set_group(0, members)
            # The oldest come while no tag may be left, and the newest once those tags are reused.
            for responses in late.pop(0), late.pop():
                await _answer_among(bench, silent, responses, next(rounds))
                await bench.set_group(0, members)
            bench.kept_back = [each for responses in late for each in responses]
            await _answer_late(bench)
        await bench.complete(next(rounds))


@case(roles=_ENGINE, rules=["RED.late-response-harmless"])
async def responses_come_after_their_timeout(bench: ReductionBench) -> None:
    """Some arrive among open commands. The rest wait until every tag could have been reused."""
    members, commands = await _start_timing(bench), bench.commands

    async def stream(count: int) -> list[Transaction]:
        loads = (commands.load(0, 64 * n, 64) for n in range(count))
        return await bench.send((members[n % len(members)], ENGINE, r) for n, r in enumerate(loads))

    await bench.until_answered(await stream(60))
    await _time_out(bench, members[-1], 12)
    await bench.set_group(0, members)
    with bench.probing("RED.late-response-harmless", "Responses that come after their timeout"):
        late, bench.kept_back = bench.kept_back, []
        share = -(-len(late) // 4)
        for turn, kind in enumerate((Kind.LOAD_REDUCE, Kind.MULTICAST_STORE), 1):
            flows = bench.filling(members[0], [0], turn, [kind])
            await _answer_among(bench, members[-1], late[:share], flows)
            del late[:share]
        await bench.until_answered(await stream(TAGS + 100))
        await stream(60)
        await bench.cycles(20)
        bench.kept_back = late
        bench.release()
        await bench.drain()
