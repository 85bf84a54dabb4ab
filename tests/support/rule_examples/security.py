"""Security blocks (chapter 9). Each broken form is the model with one mistake in it."""

from dataclasses import replace

from support.rule_examples.example import Examples
from support.rule_examples.security_trace import BLOCKS, A, B, Block, SecurityTrace
from ualink.protocol.security.checks.secrecy import SAMPLES
from ualink.protocol.security.keys import Position
from ualink.protocol.security.profile import BLOCK_BITS, OURS, Profile
from ualink.protocol.security.terms import Key, Mode, Stream, rolled_by, stream_of
from ualink.protocol.upli import Request
from ualink.protocol.upli.encodings import ATOMIC_R, WRITE_FULL
from ualink.protocol.upli.lanes import bits_of

EXAMPLES = Examples(SecurityTrace)
REQUESTS, READS, WRITES = Stream
_EITHER = OURS, None
_ONLY_OURS, _NONE = [OURS], [None]


def add(rule, scenario, broken, profiles=_ONLY_OURS, **options):
    """`profiles` are what the scoreboard is told, for an example each."""
    for named in profiles:
        EXAMPLES.add(rule, BLOCKS, scenario, Block, broken, named=named, **options)


def traffic(*kinds, derived=None, master=None):
    def scenario(s, design):
        s.build(design, derived, master).carry(*kinds)

    return scenario


def block(**methods):
    return type("Broken", (Block,), methods)


def profile(**methods):
    return type("Broken", (Profile,), methods)()


def altered(change):
    """Its output is `change(input, what is due)`, both ways, so that two of them get along."""

    def seal(self, cipher, plain):
        return change(plain, cipher.seal(plain, self.mode))

    def receive(self, sealed):
        plain = Block.receive(self, sealed)
        return plain and change(sealed, plain)

    return block(seal=seal, receive=receive)


def each_beat(change):
    """Each beat of its output is `change(plain beat, sealed beat)`."""
    return altered(lambda p, s: replace(s, data=[*map(change, p.data, s.data)]))


_SWAP = traffic(*["Read"] * 4, derived=4, master=1)


# What is encrypted.


def _bypassing(is_bypassed):
    return altered(lambda plain, sealed: plain if is_bypassed(plain) else sealed)


def _leaking(field, mask):
    def change(plain, sealed):
        value = getattr(sealed, field) & ~mask | getattr(plain, field) & mask
        return replace(sealed, **{field: value})

    return altered(change)


def _flipping(field, mask):
    return altered(lambda _, sealed: replace(sealed, **{field: getattr(sealed, field) ^ mask}))


def _disabled_lanes(keep):
    def change(plain, sealed):
        enabled = bits_of(plain.enables)
        return sealed._replace(data=sealed.data & enabled | plain.data & ~enabled * keep)

    return each_beat(change)


def _junk_in_disabled_lanes(s, design):
    s.build(design)
    for write in [s.plain("Write") for _ in range(SAMPLES // 2)]:
        beats = [beat._replace(data=s.random.getrandbits(512)) for beat in write.data]
        s.carry(replace(write, data=beats))


def _poisoned(s, design):
    write = s.build(design).plain("WriteFull")
    s.carry(replace(write, data=[write.data[0]._replace(poisoned=True), write.data[1]]))


_RULE = "SEC.all-traffic-protected"
_NEVER_ON = _bypassing(lambda plain: True)
add(_RULE, traffic("Read"), _NEVER_ON, _EITHER)
add(_RULE, traffic("Write"), _NEVER_ON, _EITHER, mode=Mode.ENCRYPTION)
add(_RULE, traffic("Read"), _NEVER_ON, mode=Mode.ENCRYPTION)
add(_RULE, traffic(*["Read"] * 3), _NEVER_ON, _NONE, mode=Mode.ENCRYPTION)
add(_RULE, _SWAP, _bypassing(lambda plain: rolled_by(plain) is not None), _EITHER)

_RULE, _MANY = "SEC.req-encrypted-fields", traffic(*["Read"] * SAMPLES)
for _design in _leaking("tag", 0x7FF), _leaking("addr", 1 << 17):
    add(_RULE, _MANY, _design, _EITHER, mode=Mode.ENCRYPTION)
for _field, _mask in ("addr", 1 << 18), ("addr", 1), ("attr", 1):
    add(_RULE, _MANY, _flipping(_field, _mask), _NONE)
add(_RULE, _MANY, Profile(encrypts_asi=True), mode=Mode.ENCRYPTION)

_RULE = "SEC.rsp-encrypted-fields"
add(_RULE, traffic(*["Write Response"] * SAMPLES), _leaking("tag", 0x7FF), _EITHER)
add(_RULE, traffic(*["Write Response"] * SAMPLES), _flipping("status", 2), _NONE)
add(
    _RULE,
    traffic(*["single beat"] * SAMPLES),
    _leaking("tag", 1),
    _EITHER,
    mode=Mode.ENCRYPTION,
)

_RULE, _READ_DATA = "SEC.data-encrypted", traffic(*["Read Response"] * (SAMPLES // 2))
add(_RULE, _junk_in_disabled_lanes, _disabled_lanes(keep=True), _EITHER)
add(_RULE, _junk_in_disabled_lanes, _disabled_lanes(keep=False), _NONE)
add(_RULE, _READ_DATA, altered(lambda p, s: replace(s, data=[s.data[0], p.data[1]])), _NONE)
_LANE_0_CLEAR = each_beat(lambda p, s: s._replace(data=s.data & ~0xFF | p.data & 0xFF))
add(_RULE, _READ_DATA, _LANE_0_CLEAR, _EITHER, mode=Mode.ENCRYPTION)

_ENABLES_CLEAR = each_beat(lambda p, s: s._replace(enables=p.enables))
add("SEC.byte-enables-encrypted", traffic(*["Write"] * (SAMPLES // 2)), _ENABLES_CLEAR, _EITHER)

_POISON_KEPT = each_beat(lambda p, s: p if p.poisoned else s)
add("SEC.poison-zero-at-source", _poisoned, _POISON_KEPT, _EITHER)
_FLAG_LOST = each_beat(lambda _, s: s._replace(poisoned=False))
add("SEC.poison-zero-at-source", _poisoned, _FLAG_LOST, _EITHER)


# The receiver.


def _receiving(change):
    return block(receive=lambda self, sealed: change(sealed, Block.receive(self, sealed)))


_RULE = "SEC.round-trip"
add(_RULE, traffic("Read"), _receiving(lambda s, p: replace(p, addr=s.addr)), _EITHER)
add(_RULE, traffic("WriteFull"), _receiving(lambda s, p: replace(p, data=p.data[::-1])), _NONE)
add(_RULE, traffic("Write Response"), _receiving(lambda s, p: None), _NONE)


# The cipher, its IV and its key.


def moving(where):
    """A profile that has each field at bit `where(place, transfer)` of the message."""

    def places(_, transfer):
        return [place._replace(lsb=where(place, transfer)) for place in OURS.places(transfer)]

    return profile(places=places)


def counting(step):
    """A block whose count goes from `now` to `step(now, plain)`."""

    def advance(_, keys, plain):
        position = keys.positions[stream_of(plain)]
        invocation = step(position.invocation, plain)
        keys.positions[stream_of(plain)] = position._replace(invocation=invocation)

    return block(advance=advance)


class _CounterRestartsEachBeat(Block):
    def seal(self, cipher, plain):
        beats = [cipher.seal(replace(plain, data=[each]), self.mode).data[0] for each in plain.data]
        return replace(cipher.seal(plain, self.mode), data=beats)


class _CountSurvivesKey(Block):
    def cipher(self, keys, plain):
        position = keys.positions[stream_of(plain)]
        iv = self.profile.iv(position.epoch * keys.uses + position.invocation)
        return super().cipher(keys, plain)._replace(iv=iv)


class _AtomicsAsReads(Block):
    """As 9.5.8 may be misread."""

    def cipher(self, keys, plain):
        is_atomic = isinstance(plain, Request) and plain.cmd == ATOMIC_R
        return keys.cipher(READS if is_atomic else stream_of(plain))


def _deriving(context):
    return profile(stream_key=lambda _, master, *due: OURS.stream_key(master, *context(*due)))


def _from_count(count):
    def scenario(s, design):
        s.build(design)
        for keys in s.ends((A, B)):
            keys.positions[REQUESTS] = Position(keys.slots[0], 0, count)
        s.carry("Read", "Read")

    return scenario


add("SEC.cipher", traffic("WriteFull"), moving(lambda place, _: place.lsb + BLOCK_BITS))
add("SEC.cipher", traffic("WriteFull"), _CounterRestartsEachBeat)
_HALF_A_KEY = profile(stream_key=lambda _, *inputs: OURS.stream_key(*inputs)[:16])
add("SEC.cipher", traffic("Write"), _HALF_A_KEY)

_TWO_READS = traffic("Read", "Read")
add("SEC.iv-format", _TWO_READS, Profile(iv_order="little"))
add("SEC.iv-format", _TWO_READS, profile(iv=lambda _, count: count.to_bytes(4) + bytes(8)))

STUCK = counting(lambda now, _: now)
add("SEC.iv-increment", _TWO_READS, STUCK)
add("SEC.iv-increment", traffic("Write", "Write"), STUCK)
add("SEC.iv-increment", _from_count(70_000), STUCK)
add("SEC.iv-increment", traffic("Write", "Read"), counting(lambda now, p: now + len(p.data)))

_NEW_KEY = traffic("Write", "Write", "Write", derived=2)
add("SEC.iv-zero-on-new-key", _NEW_KEY, _CountSurvivesKey)
add("SEC.iv-zero-on-new-key", _NEW_KEY, profile(iv=lambda _, count: OURS.iv(count + 1)))

add("SEC.stream-assignment", traffic("Read", "AtomicR"), _AtomicsAsReads)

add("SEC.kdf", traffic("Read"), profile(stream_key=lambda _, master, *context: Key(master)))
add("SEC.kdf", traffic("Read"), Profile(kdf_salt=bytes(32)))

add("SEC.kdf-context", _NEW_KEY, _deriving(lambda epoch, stream: (0, stream)))
_EACH_STREAM = traffic("Write", "Read Response", "Write", "Write", derived=2)
add("SEC.kdf-context", _EACH_STREAM, _deriving(lambda epoch, stream: (epoch, 0)))
add("SEC.kdf-context", _EACH_STREAM, Profile(context_bytes=5))


# Where each field lies in the message.


def _field_at(**lsbs):
    return moving(lambda place, _: lsbs.get(place.field, place.lsb))


def _room_for_enables(place, transfer):
    return place.lsb + BLOCK_BITS * place.beat * (transfer.cmd == WRITE_FULL)


add("SEC.msg-request", traffic("Read"), _field_at(tag=0, addr=11))
_ENABLES_LOW = moving(lambda at, _: at.lsb - 32 * (at.field == "enables" and at.beat))
add("SEC.msg-write-with-enables", traffic("Write"), _ENABLES_LOW)
add("SEC.msg-write-full", traffic("WriteFull"), moving(_room_for_enables))
add("SEC.msg-read-response", traffic("single beat"), _field_at(data=16))
add("SEC.msg-read-response", traffic("Read Response"), _field_at(tag=16))
add("SEC.msg-write-response", traffic("Write Response"), _field_at(tag=16))


# The AuthTag and its AAD.


def _hashing(stream, change):
    """A profile whose AAD, on one stream, is `change` of what it should be."""
    return profile(aad=lambda _, t: change(OURS.aad(t)) if stream_of(t) is stream else OURS.aad(t))


def _without(**zeros):
    return profile(aad=lambda _, transfer: OURS.aad(replace(transfer, **zeros)))


def _words_masked(mask, start=0):
    def change(aad):
        words = [int.from_bytes(aad[at : at + 4], "little") for at in range(start, len(aad), 4)]
        return aad[:start] + b"".join((word & ~mask).to_bytes(4, "little") for word in words)

    return change


def _zero_until_a_write(s, design):
    s.build(design).carry("Read", s.plain("Write", asi=2))


def _failed_write(s, design):
    s.build(design).carry(s.plain("Write Response", status=2))


class _PaddingNotHashed(Block):
    def seal(self, cipher, plain):
        sealed = super().seal(cipher, plain)
        return replace(sealed, auth_tag=cipher.tag_without_padding(sealed))


_RULE, _TWO_STREAMS = "SEC.auth-tag-value", traffic("Read", "Read", "Read Response")
add(_RULE, traffic("Read"), Profile(tag_bytes="last"))
add(_RULE, traffic("Read"), _PaddingNotHashed)
add(_RULE, _TWO_STREAMS, profile(auth_tag=lambda _, tag: OURS.auth_tag(tag) & 0xFFFF_FFFF))

_ALWAYS_TAGS = block(seal=lambda _, cipher, plain: cipher.seal(plain, Mode.INTEGRITY))
add("SEC.auth-tag-absent", traffic("Read"), _ALWAYS_TAGS, _EITHER, mode=Mode.ENCRYPTION)

add("SEC.aad-request", traffic("Read"), _without(attr=0))
add("SEC.aad-request", _zero_until_a_write, _without(asi=0))
add("SEC.aad-request", traffic("Read"), Profile(request_aad="as-drawn"))
add("SEC.aad-request", _TWO_STREAMS, _hashing(REQUESTS, lambda aad: aad[::-1]))
add("SEC.aad-orig-data", traffic("Read", "Write"), _hashing(REQUESTS, lambda aad: aad[:12]))
add("SEC.aad-orig-data", traffic("Read", "Write"), _hashing(REQUESTS, _words_masked(0b110, 12)))
add("SEC.aad-read-response", traffic("Read Response"), _without(src=0))
add("SEC.aad-read-response", traffic("single beat", "Read"), _hashing(READS, _words_masked(0b110)))
add("SEC.aad-write-response", _failed_write, _without(status=0))
_TOP_ID_BIT = _hashing(WRITES, _words_masked(1 << 13))
add("SEC.aad-write-response", traffic("Write", "Write Response"), _TOP_ID_BIT)


# The messages of a swap.


class _NeverAnswers(Block):
    def _on_key_roll(self, message, rolled):
        if rolled is REQUESTS:
            self._seal = lambda plain: isinstance(plain, Request) and Block._seal(self, plain)
        super()._on_key_roll(message, rolled)
        vars(self).pop("_seal", None)


class _AsksForBothAtOnce(Block):
    def _ask(self, peer, rolled):
        for each in {REQUESTS: [REQUESTS], READS: [READS, WRITES], WRITES: []}[rolled]:
            super()._ask(peer, each)


def _never_asking(stream):
    return block(_ask=lambda self, peer, rolled: rolled is stream or Block._ask(self, peer, rolled))


class _SwapsBeforeTheAnswer(Block):
    def _swap_if_due(self, number):
        self._open.pop((number, REQUESTS), None)
        super()._swap_if_due(number)


class _SwapsBeforeResponsesMove(Block):
    def _swap_if_due(self, number):
        if self.keys("tx", number).has_expired:
            self._peers[number].to_move.clear()
        super()._swap_if_due(number)


def _swap_amid_responses(s, design):
    s.build(design, 4, 1).carry(*["Read"] * 4, s.plain("Write Response", B, A))


def _second_swap(held):
    def scenario(s, design):
        s.build(design, 4, 1).held.add((B, A, held))
        s.carry(*["Read"] * 4).replace_stale_keys()
        s.carry(*["Read"] * 4)

    return scenario


add("SEC.swap-request-answered", _SWAP, _NeverAnswers, _EITHER)
add("SEC.swap-request-answered", _swap_amid_responses, _NeverAnswers, _EITHER)
for _design in _AsksForBothAtOnce, _never_asking(READS), _never_asking(WRITES):
    add("SEC.swap-followups", _SWAP, _design, _EITHER)
add("SEC.swap-one-at-a-time", _second_swap(WRITES), _SwapsBeforeTheAnswer, _EITHER)
add("SEC.swap-one-at-a-time", _second_swap(REQUESTS), _SwapsBeforeResponsesMove, _EITHER)
