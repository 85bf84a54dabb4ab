"""The model of the engine, judged by the scoreboard that judges RTL."""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from ualink.conformance.reduction.commands import CommandGenerator
from ualink.conformance.upli.traffic import RandomDevice
from ualink.protocol import UsageError
from ualink.protocol.findings import Judge, Ledger
from ualink.protocol.reduction.checks import check_answer
from ualink.protocol.reduction.commands import Command, Kind
from ualink.protocol.reduction.engine import Engine
from ualink.protocol.reduction.groups import Group
from ualink.protocol.reduction.numerics import ElementType
from ualink.protocol.reduction.scoreboard import EngineScoreboard
from ualink.protocol.rules import all_rules
from ualink.protocol.upli import Payload, Request, Response, Status, Transaction

ENGINE, TIMEOUT = 9, 200
GROUPS = {
    0: Group([(2, 0x100), (0, 0), (3, 0x4000), (1, 0)], 1024),
    1: Group([(1, 0), (0, 0)], 512, atomics=False),
    511: Group([(3, 0x900)], 256),
}


def run(seed, *, silence, tells_apart=True, order="group"):
    """Returns the engine's ledger, and how often each status came."""
    random, ledger, statuses = Random(seed), Ledger(), Counter()
    engine = Engine(ENGINE, timeout=TIMEOUT, quota=3, order=order)
    scoreboard = EngineScoreboard(ledger, TIMEOUT, 2, [*ElementType])
    commands = CommandGenerator(random, [*ElementType])
    device = RandomDevice(random, error_chance=0.05, poison_chance=0.03)
    waiting, open_commands, answers = {}, {}, []
    for now in range(3000):
        scoreboard.cycle = now
        for number, group in GROUPS.items() if now % 1000 == 0 else ():
            engine.set_group(number, group)
            scoreboard.set_group(number, group)
        if (src := random.randrange(4)) not in waiting and now % 1000 < 300:
            request = commands.any(random.choice([0, 0, 0, 1, 2, 511]), random.choice([0, 0, 512]))
            if not tells_apart:
                request = replace(commands.load(0, 0, 4), metadata=0, asi=0)
            waiting[src] = replace(request, src=src, dst=ENGINE, tag=now % 2048)
            open_commands[src, now % 2048] = Transaction(waiting[src])
            scoreboard.commanded(open_commands[src, now % 2048])
        waiting = {src: each for src, each in waiting.items() if not engine.offer(each)}
        for _, sent in [each for each in answers if each[0] == now]:
            sent.response = device(sent.request)
            scoreboard.member_answered(sent)
            engine.receive(sent.request.dst, sent.response)
        answers = [each for each in answers if each[0] > now]
        engine.expire(now)
        while engine.outbox:
            if isinstance(item := engine.outbox.popleft(), Request):
                engine.sent(item, now)
                scoreboard.request_began(sent := Transaction(item))
                scoreboard.request_ended(sent)
                slow = random.choice([-1, 0, 1, 90]) + TIMEOUT
                answers.append(
                    (now + (slow if random.random() < silence else random.randint(1, 20)), sent)
                )
            else:
                (command := open_commands.pop((item.dst, item.tag))).response = item
                check_answer(command.request, item, Judge(ledger, str))
                scoreboard.answered(command)
                statuses[item.status] += 1
        scoreboard.check_timeouts()
    scoreboard.time_is_up()
    assert engine.is_idle
    return ledger, statuses


def test_the_model_keeps_every_rule_of_the_scoreboard():
    exercised = set()
    for seed, silence in enumerate([0, 0.002, 0.01, 0.05]):
        ledger, statuses = run(seed, silence=silence)
        assert ledger.violations == []
        assert len(statuses) == 5
        exercised |= ledger.exercised
    ours = [r for r in all_rules().values() if r.basis == "extension" and r.judge == "scoreboard"]
    assert {each.id for each in ours} <= exercised


def test_commands_that_look_alike_to_members_raise_no_alarm():
    ledger, statuses = run(1, silence=0, tells_apart=False)
    assert (ledger.violations, statuses[Status.OKAY] > 100) == ([], True)


def test_combining_in_order_of_arrival_is_caught():
    ledger, _ = run(1, silence=0, order="arrival")
    assert {each.rule for each in ledger.violations} == {"RED.float-result"}


def load(tag=0):
    return Command(Kind.LOAD_REDUCE, 511, 0, 4).request(src=3, dst=ENGINE, tag=tag)


def test_a_tag_that_timed_out_is_kept_until_its_late_response():
    engine = Engine(ENGINE, timeout=TIMEOUT)
    engine.set_group(511, GROUPS[511])
    engine.offer(load())
    engine.sent(lost := engine.outbox.pop(), 0)
    with pytest.raises(UsageError, match="has open commands"):
        engine.set_group(511, None)
    engine.expire(TIMEOUT)
    assert engine.outbox.pop().status == Status.CMPTO
    engine.set_group(511, GROUPS[511])
    tags = []
    for turn in range(2 * 2048):
        engine.offer(load())
        tags.append((sent := engine.outbox.pop()).tag)
        if turn == 2048:
            engine.receive(3, Response.to(lost, data=[Payload(99)]))
        engine.receive(3, Response.to(sent, data=[Payload(turn)]))
        assert engine.outbox.pop().data[0].data == turn
    assert tags.index(lost.tag) > 2048
