"""The credit accounts of one channel (2.6)."""

from collections.abc import Iterator

from ualink.protocol.upli.checks.bins import count_credit
from ualink.protocol.upli.checks.connection import HandshakeChecker
from ualink.protocol.upli.checks.context import Context, Wait
from ualink.protocol.upli.checks.events import ControlError
from ualink.protocol.upli.signals import (
    CREDIT_FIELDS_GROUP,
    CREDIT_VLD,
    CREDIT_VLD_GROUP,
    CREDITS,
    INIT_DONE_LSB,
    PORTS_IN_MASK,
    AnyChannel,
    Side,
    returns_in,
)

_POOL = 4
"""The pool's place in a list of balances, after those of the four VCs."""

_Return = tuple[int, int, int, int]
"""Port, Pool, VC and count."""

_INIT_DONE_CYCLES = 2
_NEVER = 1 << 62
_STATE = CREDIT_VLD_GROUP | CREDITS.mask("init_done")
_AFTER_ACK_RULE = {
    Side.ORIGINATOR: "CONN.orig-credits-after-ack",
    Side.COMPLETER: "CONN.comp-credits-after-ack",
}


def _kind(pool: int, vc: int) -> str:
    return f"{'pool' if pool else 'VC'} credit on VC {vc}"


class CreditChecker:
    """Where the text leaves a cycle open, the sender has the benefit of the doubt.

    So a credit may be spent in the cycle that brings it, the last initial credit may come with
    CreditInitDone, and the first beat's own cycle counts as one of CreditInitDone's two.
    """

    def __init__(self, context: Context, channel: AnyChannel, handshake: HandshakeChecker) -> None:
        self._context = context
        self._channel = channel
        self._handshake = handshake
        self._receiver = channel.sender.peer
        self._after_ack_rule = _AFTER_ACK_RULE[self._receiver]
        self._of_sender = context.judge(channel.sender, channel)
        self._of_receiver = context.judge(self._receiver, channel)
        self._balances = [[0] * 5 for _ in range(4)]
        self._grants = [[0] * 5 for _ in range(4)]
        self._unrefunded = [[0] * 8 for _ in range(4)]
        """For each port, the beats by 4 x Pool + VC."""
        self._spent_on: set[int] = set()
        self._init_done = 0
        self._usable_from = [_NEVER] * 4
        self._ports_in_use = (1 << context.config.ports) - 1
        self.trusted = True
        """False once a corrupt beat has made it unknowable which account was charged."""
        self.refunds: list[_Return] = []
        self._returns_in = self._of_receiver.once(self._read)

    def observe(self, word: int) -> None:
        """Take this cycle's returns. `match_refunds` must follow, once its beat is charged."""
        if word & _STATE == self._init_done << INIT_DONE_LSB:
            return
        self._context.port = None
        valid, init_done = word & CREDIT_VLD, word >> INIT_DONE_LSB & 0xF
        returns = self._returns_in(word)
        if (valid or init_done) and (
            fail := self._of_receiver.check(
                self._after_ack_rule,
                self._handshake.complete or self._handshake.connected(self._receiver),
            )
        ):
            name = self._channel.name
            fail(
                f"no {name} credit until the {self._receiver.value}'s ClkReq is acknowledged",
                f"CreditVld = {valid:#06b}, CreditInitDone = {init_done:#06b}",
            )
        for each in returns:
            port, pool, vc, count = each
            self._balances[port][_POOL if pool else vc] += count
            if self._usable_from[port] == _NEVER:
                self._grants[port][_POOL if pool else vc] += count
            else:
                self.refunds.append(each)
        if init_done != self._init_done:
            self._init_done_changed(init_done)

    def _read(self, word: int) -> list[_Return]:
        """A word with a Control Error has none."""
        context, check, name = self._context, self._of_receiver.check, self._channel.name
        valid, intact = word & CREDIT_VLD, True
        odd = (word & CREDIT_VLD_GROUP).bit_count() & 1
        if fail := check("UPLI.parity-credit-valid", not odd):
            intact = False
            fail(f"even parity over {name}CreditVld = {valid:#06b}", "odd parity")
        odd = (word & CREDIT_FIELDS_GROUP).bit_count() & 1
        if valid and (fail := check("UPLI.parity-credit-fields", not odd)):
            intact = False
            fail(f"{name}CreditParity even over Pool, VC and Num of all four ports", "odd parity")
        if not intact:
            context.lapsed = True
            context.events.append(ControlError(self._channel, self._channel.sender))
            return []
        return [each for each in returns_in(word) if self._ports_in_use >> each[0] & 1]

    def _init_done_changed(self, init_done: int) -> None:
        context, judge = self._context, self._of_receiver
        signal = f"{self._channel.name}CreditInitDone"
        for port in PORTS_IN_MASK[(init_done ^ self._init_done) & self._ports_in_use]:
            context.port = port
            high = init_done >> port & 1
            if fail := judge.check("UPLI.credit-init-done-sticky", high):
                fail(f"{signal}[{port}] high until reset", "it fell")
                if context.cycle <= self._usable_from[port]:
                    self._usable_from[port] = _NEVER  # Too short to count.
            elif self._usable_from[port] == _NEVER:
                self._usable_from[port] = context.cycle + _INIT_DONE_CYCLES - 1
                judge.held("UPLI.credit-init-done-raised")
                judge.held("UPLI.credit-init-done-after-release")
                if fail := judge.check("UPLI.credit-initial-release", any(self._grants[port])):
                    fail(f"some credit before {signal}[{port}] rises", "none was granted")
        self._init_done = init_done

    def charge(self, port: int, vc: int, pool: int) -> bool:
        """Pay for one beat. False if there was nothing to pay with."""
        check = self._of_sender.check
        ready = self._context.cycle >= self._usable_from[port]
        if fail := check("UPLI.credit-no-beat-before-init-done", ready):
            signal = f"{self._channel.name}CreditInitDone[{port}]"
            fail(f"no beat until {signal} has been high for two cycles", "a valid beat")
        self._spent_on.add(port)
        self._unrefunded[port][4 * pool + vc] += 1
        balances, account = self._balances[port], _POOL if pool else vc
        balances[account] -= 1
        if (hits := self._of_sender.bins) is not None:
            count_credit(hits, self._channel, pool, vc, balances[account])
        if self.trusted and (fail := check("UPLI.credit-not-exceeded", balances[account] >= 0)):
            granted = self._grants[port][account]
            fail(
                f"a beat only while the sender holds a {_kind(pool, vc)}",
                f"it holds none of the {granted} granted",
            )
            return False
        return True

    def match_refunds(self) -> None:
        judge = self._of_receiver
        for port, pool, vc, count in self.refunds:
            self._context.port = port
            unrefunded = self._unrefunded[port]
            owed = unrefunded[4 * pool + vc]
            unrefunded[4 * pool + vc] = owed - count if owed > count else 0
            judge.held("UPLI.credit-eventually-returned")
            if not self.trusted:
                continue
            if port not in self._spent_on:
                judge.fail(
                    "UPLI.credit-init-done-after-release",
                    "no more initial credit once CreditInitDone has risen",
                    f"{count} x {_kind(pool, vc)}, with no beat to refund",
                )
            elif fail := judge.check("UPLI.credit-return-echoes-beat", count <= owed):
                fail(
                    f"a refund of beats not yet refunded: {self._owed(port, owed, pool, vc)}",
                    f"{count} x {_kind(pool, vc)}",
                )
        self.refunds.clear()

    def held(self, port: int, vc: int) -> int:
        """The credits that the sender could spend on this VC now."""
        return self._balances[port][vc] + self._balances[port][_POOL]

    def granted(self, port: int, vc: int) -> tuple[int, int]:
        """The initial grant that serves this VC: (pool credits, VC credits)."""
        return self._grants[port][_POOL], self._grants[port][vc]

    def waits_to_start(self) -> Iterator[Wait]:
        name, sender = self._channel.name, self._channel.sender.value
        late = [p for p in PORTS_IN_MASK[self._ports_in_use] if self._usable_from[p] == _NEVER]
        if late:
            yield Wait(
                self._receiver,
                "UPLI.credit-init-done-raised",
                f"{name}CreditInitDone high for every port in use",
                f"the {sender} still waits for it on port {', '.join(map(str, late))}",
            )

    def waits_for_refunds(self) -> Iterator[Wait]:
        owing = [port for port, beats in enumerate(self._unrefunded) if any(beats)]
        if owing and self.trusted:
            debts = "; ".join(f"port {port}: {self._owed(port)}" for port in owing)
            yield Wait(
                self._receiver,
                "UPLI.credit-eventually-returned",
                f"every {self._channel.name} credit back",
                f"the {self._channel.sender.value} still waits for {debts}",
            )

    def _owed(self, port: int, just_matched: int = 0, pool: int = 0, vc: int = 0) -> str:
        counts = self._unrefunded[port].copy()
        counts[4 * pool + vc] += just_matched
        owed = [f"{n} x {_kind(*divmod(kind, 4))}" for kind, n in enumerate(counts) if n]
        return ", ".join(owed) or "none"
