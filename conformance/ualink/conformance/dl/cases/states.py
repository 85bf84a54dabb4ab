"""Link states, and containment (6.7)."""

from itertools import cycle

from ualink.binding import Role
from ualink.conformance.case import case
from ualink.conformance.dl.bench import DlBench, random_flits
from ualink.conformance.dl.probe import LinkProbe
from ualink.conformance.dl.scenes import (
    DL_ROLES,
    Bench,
    payload_flits,
    reset_bare,
    shortened,
    staged,
)
from ualink.conformance.dl.tampering import Mishap
from ualink.conformance.dl.workout import work_out
from ualink.protocol.dl import Kind
from ualink.protocol.dl.messages import TL_FLITS_AT_FULL_RATE
from ualink.protocol.dl.states import CONTROL_FLITS_TO_IDLE

_A_WHILE = 80
"""In flit times."""


async def _restart(bench: Bench, dl: LinkProbe) -> None:
    """Management's part, once the design has stopped."""
    dl.agent.partner.take_down()
    await dl.flits(2 * bench.links.transit)
    await dl.hook("enable_link")
    bench.links.start_partner(dl)


@case(roles=DL_ROLES, rules=["DL.state-reset-fault", "DL.state-fault-to-idle"])
async def fault_from_reset_on(bench: Bench) -> None:
    """The design may start only when the RS's fault clears, and must do so after a second one."""
    await reset_bare(bench)
    await bench.require(bench.dl.has("rx", "fault"), "the description has no rx.fault")
    dl = await reset_bare(bench, connect=False, faulty=True)
    has_sent = await dl.within(lambda: dl.sent, _A_WHILE)
    bench.expect("DL.state-reset-fault", not has_sent, "no flit while the fault stands", "flits")
    with bench.probing("DL.state-fault-to-idle", "a fault that has cleared"):
        dl.port.forces_fault = False
        await dl.flits(dl.latency)
        if bench.has_hook("enable_link"):
            await dl.hook("enable_link")
        await bench.connect()
    if bench.has_hook("enable_link"):
        await dl.settle()
        dl.port.forces_fault = True
        await dl.within(lambda: not dl.is_sending)
        with bench.probing("DL.state-fault-to-idle", "a fault in DL Up that has cleared"):
            dl.port.forces_fault = False
            await _restart(bench, dl)
            await bench.connect([dl])


@case(roles=DL_ROLES, rules=["DL.state-idle-until-enabled"])
async def not_yet_enabled(bench: Bench) -> None:
    """The partner sends NOP flits, and the design must wait for management."""
    await bench.require_hooks("enable_link")
    # An enable that a fault has kept waiting does not outlast a reset.
    await (await reset_bare(bench, connect=False, faulty=True)).flits(2)
    dl = await reset_bare(bench, connect=False, enabled=False)
    has_sent = await dl.within(lambda: dl.sent, _A_WHILE)
    bench.expect(
        "DL.state-idle-until-enabled", not has_sent, "no flit until it is enabled", "flits"
    )
    await dl.hook("enable_link")
    await bench.connect([dl])


@case(roles=DL_ROLES, rules=["DL.state-two-received", "DL.state-ten-nops"])
async def work_before_the_link_is_up(bench: Bench) -> None:
    """The design has a question ready. It hears no two flits in a row, or else many at once."""
    await bench.require_hooks("ask_partner", "enable_link")
    # The first flit that it hears in DL NOP is of either kind, and a reset has found it in DL Up.
    for wait in 0, _A_WHILE, _A_WHILE + 1:
        dl = await reset_bare(bench, connect=False, enabled=False)
        turns = cycle((True, False))
        dl.port.to_design = lambda flit: flit if next(turns) else Mishap.CONTROL  # noqa: B023
        dl.port.from_design = lambda flit: Mishap.CONTROL  # So the partner stays in DL NOP.
        if wait:
            await dl.flits(wait)
        await dl.hook("enable_link")
        await dl.hook("ask_partner", Kind.DEVICE_ID.value)
        await dl.flits(_A_WHILE)
        dl.port.to_design = dl.port.from_design = None
        await bench.connect([dl])
    dl = await reset_bare(bench, connect=False, enabled=False)
    await dl.hook("ask_partner", Kind.DEVICE_ID.value)
    await dl.flits(_A_WHILE)
    await dl.hook("enable_link")
    await bench.connect([dl])


@case(roles=DL_ROLES, rules=["DL.state-nop-to-up"])
async def two_flits_in_a_row_suffice(bench: Bench) -> None:
    """Every third is a control flit, and the design must come up and ask its question."""
    await bench.require_hooks("ask_partner")
    dl = await reset_bare(bench)
    await dl.hook("ask_partner", Kind.DEVICE_ID.value)
    await dl.obeys(Kind.DEVICE_ID, 0)
    dl, turns = await reset_bare(bench, connect=False), cycle((True, True, False))
    dl.port.to_design = lambda flit: flit if next(turns) else Mishap.CONTROL
    dl.port.from_design = lambda flit: Mishap.CONTROL  # So the partner stays in DL NOP.
    await dl.hook("ask_partner", Kind.DEVICE_ID.value)
    is_up = await dl.within(lambda: payload_flits(dl))
    expected = "DL Up and a payload flit, after two DL flits in a row"
    bench.expect("DL.state-nop-to-up", is_up, expected, "only NOP flits")


@case(roles=DL_ROLES, rules=["DL.state-nop-no-timeout", "DL.state-nop-to-up"])
async def partner_starts_late(bench: Bench) -> None:
    """The design waits in DL NOP for longer than its Ack timer, and then hears only payload."""
    timers = await shortened(bench, "ack_timeout", 100)
    await reset_bare(bench, timers=timers)
    dl = await reset_bare(bench, connect=False, timers=timers, partner_starts=False)
    await dl.until(lambda: dl.is_sending, "NOP flits")
    with bench.probing("DL.state-nop-no-timeout", "a partner that sends only Idle"):
        await dl.flits(2 * dl.checker.config.ack_timeout_flits)
    # A partner that has heard enough goes to DL Up at once, so its own NOP flits may all be lost.
    dl.port.to_design = lambda flit: flit if flit.header.payload else Mishap.CONTROL
    with bench.probing("DL.state-nop-to-up", "payload flits as the first two that it receives"):
        bench.links.start_partner(dl)
        await dl.until(lambda: dl.partner.is_up, "the partner to come up")
        end = dl.now + 2 * dl.checker.context.allowances.patience
        while not payload_flits(dl) and dl.now < end:
            dl.partner.basics.ask(Kind.PORT_NUMBER)
            await dl.flits(1)
        bench.expect("DL.state-nop-to-up", payload_flits(dl), "payload flits", "only NOP flits")
        dl.port.to_design = None
        await bench.connect([dl])


@case(roles=DL_ROLES, rules=["DL.state-four-control-flits", "DL.tx-continuous"], tour=True)
async def three_and_four_control_flits(bench: Bench) -> None:
    """Three in a row leave the link up. Four say that the partner is down."""
    dl = await reset_bare(bench)
    await bench.require(dl.has("rx", "control"), "the description has no rx.control")
    three = [Mishap.CONTROL] * (CONTROL_FLITS_TO_IDLE - 1)
    # The RS's own control flit, once in 1,024, would make a fourth.
    await staged(dl, lambda s: [s.nop(-1), *three, s.nop(-1), *three, s.payload()])
    await staged(dl, lambda s: [s.nop(-1), *three, Mishap.CORRUPT, *three, s.payload()])
    await work_out(bench)
    bench.misbehave()
    script = [[*three, Mishap.CONTROL]]
    dl.port.to_design = lambda flit: [flit, *script.pop(), flit] if script else flit
    await dl.within(lambda: not dl.is_sending)
    if bench.has_hook("enable_link"):
        await _restart(bench, dl)
        await bench.connect([dl])
        await work_out(bench)


@case(roles=DL_ROLES, rules=["DL.state-fault-from-any"])
async def fault_in_each_state(bench: Bench) -> None:
    """The RS reports a fault in DL NOP, and in DL Up."""
    for partner_starts in False, True:
        dl = await reset_bare(bench, connect=partner_starts, partner_starts=partner_starts)
        await bench.require(dl.has("rx", "fault"), "the description has no rx.fault")
        await dl.until(lambda dl=dl: len(dl.sent) > 12, "NOP flits")  # type: ignore[misc]
        dl.port.forces_fault = True
        await dl.within(lambda dl=dl: not dl.is_sending)  # type: ignore[misc]


@case(roles=DL_ROLES, rules=["DL.state-link-up-indication"])
async def link_up_follows_the_state(bench: Bench) -> None:
    """It is low in DL NOP, high in DL Up, and low again when the partner stops or the RS faults."""
    dl = await reset_bare(bench, connect=False, partner_starts=False)
    await bench.require(dl.has("tx", "link_up"), "the description has no tx.link_up")

    async def expect(level: bool, state: str) -> None:
        changed = await dl.within(lambda: dl.port.link_up != level, 24)
        expected = f"link_up {level:d} in {state}"
        bench.expect("DL.state-link-up-indication", not changed, expected, f"{not level:d}")

    await expect(False, "DL Fault, DL Idle and DL NOP")
    await expect(False, "DL NOP")
    bench.links.start_partner(dl)
    await bench.connect([dl])
    await expect(True, "DL Up")
    if dl.has("rx", "control"):
        dl.agent.partner.take_down()
        await dl.until(lambda: not dl.is_sending, "the design to stop")
        await dl.flits(2)
        await expect(False, "DL Idle")
    if dl.has("rx", "fault"):
        await reset_bare(bench)
        dl.fail()
        await dl.until(lambda: not dl.is_sending, "the design to stop")
        await dl.flits(2)
        await expect(False, "DL Fault")


async def _ready_to_contain(bench: DlBench) -> None:
    await bench.reset()
    await bench.exercise(4)
    await bench.dl.settle()
    bench.dl.checker.liveness.may_stop = True


async def _expect_link_down(bench: DlBench) -> None:
    dl = bench.dl
    has_stopped = await dl.within(lambda: not dl.is_sending, 4 * dl.latency + _A_WHILE)
    await dl.flits(2)
    is_down = has_stopped and not dl.port.link_up
    bench.expect("DL.contain-link-down", is_down, "DL Idle after containment", "the link stays up")
    bench.abandon_traffic()


@case(roles=[Role.DL], rules=["DL.contain-ingress", "DL.contain-link-down"])
async def corrupt_tl_flit_inbound(bench: DlBench) -> None:
    """A TL flit is spoiled after unpacking. Neither it nor any later one may pass as good."""
    await bench.require_hooks("inject_link_fault")
    await _ready_to_contain(bench)
    await bench.dl.hook("inject_link_fault", "ingress")
    before = len(bench.delivered)
    bench.excuse("DL.unpack", "DL.exactly-once-delivery")
    await bench.send_from_partner(random_flits(bench.random, 30))
    await bench.dl.flits(2 * bench.links.transit + bench.dl.latency)
    passed = len(bench.delivered) - before
    expected = "no good TL flit from the corrupt one on"
    bench.expect("DL.contain-ingress", not passed, expected, f"{passed} were delivered")
    expected, actual = "at most one TL flit marked as bad", f"{bench.marked_bad}"
    bench.expect("DL.contain-ingress", bench.marked_bad <= 1, expected, actual)
    await _expect_link_down(bench)


async def _expect_a_complemented_crc(bench: DlBench, good: int) -> None:
    """So many good TL flits, counted from the reset, are ahead of the corrupt one."""
    dl = bench.dl
    bench.send(random_flits(bench.random, 30))
    await dl.within(lambda: dl.checker.liveness.containments or dl.tl_flits_sent > good)
    is_contained = dl.checker.liveness.containments and dl.tl_flits_sent <= good
    actual = "it went with a good CRC" if dl.tl_flits_sent > good else "no such flit"
    bench.expect("DL.contain-egress-crc", is_contained, "a flit with its CRC complemented", actual)
    await _expect_link_down(bench)


@case(
    roles=[Role.DL],
    rules=["DL.contain-egress-crc", "DL.contain-egress-stop", "DL.contain-link-down"],
)
async def corrupt_tl_flit_outbound(bench: DlBench) -> None:
    """A TL flit is marked as bad or spoiled. Its DL flit is the last, with its CRC complemented."""
    if not bench.design.from_tl.error:
        await bench.require_hooks("inject_link_fault")
    # It comes at each place in a DL flit.
    for ahead in range(TL_FLITS_AT_FULL_RATE) if bench.design.from_tl.error else ():
        await _ready_to_contain(bench)
        bench.send(random_flits(bench.random, ahead))
        bench.send(random_flits(bench.random, 1), corrupt=True)
        await _expect_a_complemented_crc(bench, bench.dl.tl_flits_sent + ahead)
    if bench.has_hook("inject_link_fault"):
        await _ready_to_contain(bench)
        await bench.dl.hook("inject_link_fault", "egress")
        await _expect_a_complemented_crc(bench, bench.dl.tl_flits_sent)


@case(roles=[Role.DL], rules=["DL.contain-link-down", "DL.state-idle-until-enabled"])
async def link_comes_back_after_containment(bench: DlBench) -> None:
    """DL Idle is not the end: once it is enabled again, it carries good flits as before."""
    await bench.require_hooks("inject_link_fault", "enable_link")
    for direction in "egress", "ingress":
        await bench.reset()
        dl = bench.dl
        await dl.settle()
        dl.checker.liveness.may_stop = True
        await dl.hook("inject_link_fault", direction)
        if direction == "egress":
            bench.send(random_flits(bench.random, 1))
        else:
            await bench.send_from_partner(random_flits(bench.random, 1))
        has_stopped = await dl.within(lambda: not bench.dl.is_sending, 4 * dl.latency + _A_WHILE)
        expected = "DL Idle after containment"
        bench.expect("DL.contain-link-down", has_stopped, expected, "the link stays up")
        bench.forget_lost_flits()
        with bench.probing("DL.state-idle-until-enabled", "containment, earlier on"):
            await _restart(bench, dl)
            await bench.connect([dl])
            await work_out(bench)
