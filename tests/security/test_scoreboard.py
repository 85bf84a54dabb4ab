"""The scoreboard passes any legal profile, sees an IV used twice, and never shows a key."""

from dataclasses import astuple, replace
from itertools import permutations, product

import pytest

from support.rule_examples.security import EXAMPLES, STUCK, altered, block, counting, moving
from support.rule_examples.security_trace import A, B, Block, C, SecurityTrace
from ualink.protocol.findings import Judge, Ledger
from ualink.protocol.security import Mode, Profile
from ualink.protocol.security.checks.exact import PROFILE_RULES
from ualink.protocol.security.checks.swaps import SwapChecker
from ualink.protocol.security.keys import Position
from ualink.protocol.security.profile import OURS
from ualink.protocol.security.terms import Stream, rolled_by, stream_of

MODES = Mode.ENCRYPTION, Mode.INTEGRITY
KINDS = "Read", "Write", "WriteFull", "AtomicR", "Read Response", "single beat", "Write Response"
LEGAL = {
    "ours": OURS,
    "KDF": Profile(b"s" * 32, b"UALinkSec", context_bytes=5, context_order="little", epoch_bits=32),
    "byte orders": Profile(iv_order="little", tag_bytes="last", tag_order="big"),
    "AAD": Profile(request_aad="as-drawn", poison_bits=(31, 31), encrypts_asi=True),
    "expiry": Profile(key_expires="past-threshold", tags_without_integrity=True),
    "counter": moving(lambda place, _: place.lsb + 128),
}


def load(s, count):
    """Streams overtake each other, and a block's inputs wait while it sends other things."""
    random, waiting = s.random, []
    for _ in range(count):
        plain = s.plain(random.choice(KINDS), *random.sample(s.ids, 2))
        if stream_of(plain) is Stream.REQUESTS:
            plain.asi = random.randrange(4)
        else:
            plain.status = random.choice([0, 0, 2])
        plain.data = [beat._replace(poisoned=random.random() < 0.1) for beat in plain.data]
        waiting.append(s.offer(plain))
        while waiting and random.random() < 0.55:
            s.take(waiting.pop(0))
            s.replace_stale_keys()
        while s.moving and random.random() < 0.7:
            s.arrive(random.choice(s.moving))
            s.replace_stale_keys()
    while waiting or s.moving:
        s.arrive(s.moving[0]) if s.moving else s.take(waiting.pop(0))
        s.replace_stale_keys()


def first_violation(s):
    s.judge()
    return s.ledger.violations[0]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", LEGAL)
@pytest.mark.parametrize("is_named", [False, True])
def test_a_legal_profile_raises_nothing_under_rolls_and_swaps(name, mode, is_named):
    named = LEGAL[name] if is_named else None
    s = SecurityTrace(mode, named, (A, B, C), seed=f"{name} {mode} {is_named}")
    load(s.build(LEGAL[name], derived=4, master=3), 300)
    s.judge()
    assert s.ledger.violations == []
    assert [event for b in s.blocks.values() for event in b.events if event.kind != "expired"] == []
    assert min(s.scoreboard.swaps.count(*pair) for pair in permutations(s.ids, 2)) >= 1
    assert {"SEC.swap-one-at-a-time", "SEC.data-encrypted"} <= s.ledger.exercised
    assert is_named == bool(s.ledger.exercised & {*PROFILE_RULES})


def test_headers_that_repeat_by_chance_raise_nothing():
    s = SecurityTrace(Mode.ENCRYPTION, None).build()
    assert s.carry(*["Write Response"] * 3000).judge().rules == []


def test_only_a_profile_says_whether_a_poisoned_beats_enables_are_encrypted():
    def skipping(before, after):
        pairs = zip(before.data, after.data, strict=True)
        return replace(after, data=[b._replace(data=0) if b.poisoned else a for b, a in pairs])

    for named, rules in (None, []), (OURS, ["SEC.byte-enables-encrypted"]):
        s = SecurityTrace(Mode.ENCRYPTION, named).build(altered(skipping))
        write = s.plain("Write")
        write.data[1] = write.data[1]._replace(poisoned=True)
        assert s.carry(write).judge().rules == rules


def _sending(design, kinds, mode=Mode.INTEGRITY, named=None, **thresholds):
    """Nothing arrives, so only the sender is judged."""
    s = SecurityTrace(mode, named).build(design, **thresholds)
    for kind in kinds:
        s.take(s.offer(s.plain(kind)))
    return s


def _at(position):
    """A block that seals at `position(where it should be)`."""

    def cipher(self, keys, plain):
        return position(keys.positions[stream_of(plain)]).cipher(self.profile, stream_of(plain))

    return block(cipher=cipher)


REUSES = {
    "count stands still": (STUCK, {}),
    "count has 3 bits": (counting(lambda now, _: (now + 1) % 8), {}),
    "count moves every other time": (
        _at(lambda at: at._replace(invocation=at.invocation // 2)),
        {},
    ),
    "new key is the old": (_at(lambda at: at._replace(epoch=0)), {"derived": 10}),
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("mistake", REUSES)
def test_an_iv_used_twice_is_caught_with_no_profile(mistake, kind, mode):
    design, thresholds = REUSES[mistake]
    found = _sending(design, [kind] * 20, mode, **thresholds).ledger.violations[0]
    assert (found.rule, found.expected) == ("SEC.iv-increment", "no IV used twice under one key")


def test_one_reuse_is_enough_where_there_is_data():
    once = _at(lambda at: at._replace(invocation=3) if at.invocation == 17 else at)
    s = _sending(once, ["WriteFull"] * 17 + ["AtomicR"] * 3)
    assert [found.rule for found in s.ledger.violations] == ["SEC.iv-increment"]


def test_a_key_roll_that_uses_an_iv_again_is_caught_with_no_profile():
    def cipher(self, keys, plain):
        if rolled_by(plain) is None:
            return Block.cipher(self, keys, plain)
        return Position(keys.positions[0].master).cipher(self.profile, Stream.REQUESTS)

    s = _sending(block(cipher=cipher), ["Write"] * 2, derived=2, master=1)
    assert [found.rule for found in s.ledger.violations] == ["SEC.iv-increment"]


@pytest.mark.parametrize("kind", ["Read", "Write", "Write Response"])
@pytest.mark.parametrize("named", [None, OURS])
def test_one_key_for_two_peers_is_caught(kind, named):
    s = SecurityTrace(named=named, ids=(A, B, C)).build()
    for keys in s.ends((A, C)):
        keys.load(0, s.blocks[A].keys("tx", B).slots[0])
        keys.derive()
    s.carry(*[s.plain(kind, A, dst) for dst in (B, C) for _ in range(8)])
    assert first_violation(s).rule == "SEC.state-per-peer-stream"


def test_one_fault_does_not_fail_what_follows():
    def seal(self, cipher, plain):
        return plain if plain.data else cipher.seal(plain, self.mode)

    s = _sending(block(seal=seal), ["Read", "Write", "Read", "Read"], named=OURS)
    assert [found.rule for found in s.ledger.violations] == ["SEC.all-traffic-protected"]


def _spellings(key):
    """Either half, so that a key is seen even where a message cuts it short."""
    for octets in key, key[::-1]:
        for half in octets[: len(key) // 2], octets[len(key) // 2 :]:
            yield half.hex().lstrip("0")
            yield repr(half)[2:-1].lower()


def _keys_shown(s, text):
    profiles = {OURS, s.blocks[A].profile}
    inputs = product(profiles, s.masters, range(3), Stream)
    keys = [*s.masters, *[bytes(each.stream_key(*rest)) for each, *rest in inputs]]
    return [key for key in keys if any(each in text.lower() for each in _spellings(key))]


def test_the_search_for_keys_finds_them():
    s = SecurityTrace().build()
    for key in s.masters[0], bytes(OURS.stream_key(s.masters[1], 2, 1)):
        for text in key.hex().upper(), hex(int.from_bytes(key, "little")), repr(key):
            assert _keys_shown(s, f"under {text}.") == [key]


@pytest.mark.parametrize("named", [None, OURS])
@pytest.mark.parametrize("rule", sorted({example.rule for example in EXAMPLES}))
def test_no_violation_shows_a_key(rule, named):
    for example in [each for each in EXAMPLES if each.rule == rule]:
        s = example.start(named=named)
        example.scenario(s, example.broken)
        s.judge()
        assert s.ledger.violations or named is not example.start.keywords["named"]
        parts = [(*astuple(found)[:4], *found.history) for found in s.ledger.violations]
        assert _keys_shown(s, "\n".join(map("\n".join, parts))) == []


def test_the_wrong_master_key_is_named_and_not_shown():
    def cipher(self, keys, plain):
        return Position(keys.slots[1]).cipher(self.profile, stream_of(plain))

    s = _sending(block(cipher=cipher), ["Write"], named=OURS)
    assert "another master key" in first_violation(s).actual
    assert _keys_shown(s, repr(s.ledger.violations)) == []


def test_the_next_swap_may_overtake_the_last_answer_but_not_the_last_question():
    def reports(messages):
        swaps = SwapChecker(Judge(ledger := Ledger(), str))
        for rolled in messages:
            ends = (1, 2) if rolled is Stream.REQUESTS else (2, 1)
            swaps.message(*ends, rolled)
            if rolled is not Stream.WRITE_RESPONSES:
                swaps.answer(*ends[::-1], rolled)
        swaps.message(1, 2, Stream.REQUESTS)
        return [violation.rule for violation in ledger.violations]

    assert reports([*Stream]) == []
    assert reports([*Stream][:2]) == ["SEC.swap-one-at-a-time"]
