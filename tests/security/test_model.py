"""Security blocks and their tenant, joined by streams that keep nothing but their own order."""

from collections import Counter, defaultdict, deque
from copy import deepcopy
from dataclasses import fields, replace
from random import Random

import pytest

from ualink.protocol import UsageError
from ualink.protocol.security import Mode, Profile, Security, SecurityBlock, Tenant
from ualink.protocol.security.block import FREE_TAGS
from ualink.protocol.security.cipher import Cipher
from ualink.protocol.security.keys import Position
from ualink.protocol.security.terms import Stream, rolled_by, stream_of
from ualink.protocol.tl import ResponsePart
from ualink.protocol.upli import Payload, Request
from ualink.protocol.upli.encodings import ISOLATE

A, B, C = 1, 2, 3
DATA = Random(0).randbytes(256)
BEATS = [Payload(int.from_bytes(DATA[at : at + 64])) for at in (0, 64)]


def transfers(src=A, dst=B, tag=0x155):
    header = {"src": src, "dst": dst, "tag": tag, "port": 0}
    return {
        "Read": Request.read(0x12_3456_7840, 64, **header),
        "Write": Request.write(0x12_3456_7831, DATA[:40], **header),
        "WriteFull": Request.write_full(0x12_3456_7800, DATA[:128], **header),
        "Atomic": Request.atomic(0, 0x12_3456_7808, 8, [77], **header),
        "Message": Request.message(0xF0, DATA[:64], **header),
        "Read Response": ResponsePart(data=[*BEATS], **header),
        "single beat": ResponsePart(data=BEATS[:1], offset=2, last=False, **header),
        "Write Response": ResponsePart(**header),
    }


KINDS = transfers()
OF_EACH_STREAM = ["Write", "Read Response", "Write Response"]


class Net:
    def __init__(self, *arguments, ids=(A, B, C), timeout=None, **settings):
        security = Security(*arguments, **settings)
        self.blocks = {
            n: SecurityBlock(n, security.mode, security.profile, key_roll_timeout=timeout)
            for n in ids
        }
        self.tenant = Tenant(self.blocks.values(), security)
        self.streams = defaultdict(deque)
        self.sent, self.received = defaultdict(list), defaultdict(list)
        self.key_rolls = []

    def seal(self, plain):
        self.blocks[plain.src].send(plain)
        return self.blocks[plain.src].outgoing.popleft()

    def open(self, sealed):
        return self.blocks[B].receive(sealed)

    def send(self, plain):
        self.sent[plain.src, plain.dst, stream_of(plain)].append(plain)
        self.blocks[plain.src].send(plain)

    def busy(self):
        for block in self.blocks.values():
            while block.outgoing:
                sealed = block.outgoing.popleft()
                self.streams[sealed.src, sealed.dst, stream_of(sealed)].append(sealed)
        return [stream for stream, queue in self.streams.items() if queue]

    def deliver(self, stream):
        sealed = self.streams[stream].popleft()
        if rolled_by(sealed) is not None:
            self.key_rolls.append((sealed.src, sealed.metadata))
        if plain := self.blocks[sealed.dst].receive(sealed):
            self.received[stream].append(plain)

    def settle(self, *, with_tenant=True):
        while busy := self.busy():
            self.deliver(busy[0])
            if with_tenant:
                self.tenant.step()

    @property
    def alarms(self):
        self.tenant.step()
        return [(number, *event) for number, event in self.tenant.alarms]


def flipped(transfer, field, bit, beat=None):
    if beat is None:
        return replace(transfer, **{field: getattr(transfer, field) ^ 1 << bit})
    data = [*transfer.data]
    data[beat] = data[beat]._replace(**{field: getattr(data[beat], field) ^ 1 << bit})
    return replace(transfer, data=data)


def protected_bits(kind):
    """Tables 9-4 to 9-7. Of the wide fields, only some bits."""
    plain = KINDS[kind]
    widths = {"tag": 11, "src": 10, "dst": 10}
    if isinstance(plain, Request):
        widths |= {"cmd": 6, "length": 6, "attr": 8, "metadata": 8, "num_beats": 2, "asi": 2}
        yield from (("addr", bit) for bit in range(2, 57))
    else:
        widths["status"] = 3
        widths |= {"offset": 1, "last": 1} if plain.data else {}
    yield from ((field, bit) for field, width in widths.items() for bit in range(width))
    yield from (("auth_tag", bit) for bit in (0, 31, 63))
    for beat in range(len(plain.data)):
        yield "poisoned", 0, beat
        yield from (("data", bit, beat) for bit in (0, 255, 256, 511))
        if kind in ("Write", "Atomic", "Message"):
            yield from (("enables", bit, beat) for bit in (0, 63))


@pytest.mark.parametrize("mode", ["encryption", "integrity"])
@pytest.mark.parametrize("kind", KINDS)
def test_what_is_secret_is_hidden_and_comes_back(kind, mode):
    net, plain = Net(mode), KINDS[kind]
    before, sealed = deepcopy(plain), net.seal(plain)
    assert plain == before
    assert net.open(sealed) == plain
    assert bool(sealed.auth_tag) == (mode == "integrity")

    assert sealed.tag != plain.tag
    has_enables = kind in ("Write", "Atomic", "Message")
    for hidden, beat in zip(sealed.data, plain.data, strict=True):
        assert (hidden.data != beat.data, hidden.enables != beat.enables) == (True, has_enables)
    clear = replace(sealed, tag=plain.tag, data=plain.data, auth_tag=0)
    if isinstance(plain, Request):
        assert 0 < (change := sealed.addr ^ plain.addr) == change & 0x3FFFC
        clear.addr = plain.addr
    assert clear == plain


def test_with_security_off_all_passes_as_it_is():
    block = SecurityBlock(A, "off")
    for plain in KINDS.values():
        block.send(plain)
        assert block.receive(block.outgoing.popleft()) == plain


@pytest.mark.parametrize("kind", KINDS)
def test_a_flipped_bit_in_any_protected_field_is_detected(kind):
    sealed = Net().seal(KINDS[kind])
    for flip in protected_bits(kind):
        net, forged = Net(), flipped(sealed, *flip)
        assert net.open(forged) is None, flip
        assert net.alarms == [(B, "integrity", forged.src)], flip
    assert Net().open(sealed) == KINDS[kind]


@pytest.mark.parametrize("kind", ["WriteFull", "Read Response"])
@pytest.mark.parametrize("order", [[0], [1, 0], [0, 1, 1]], ids=["cut short", "swapped", "longer"])
def test_the_beats_are_protected_as_a_whole(kind, order):
    net = Net()
    sealed = net.seal(KINDS[kind])
    assert net.open(replace(sealed, data=[sealed.data[at] for at in order])) is None


def test_encryption_alone_detects_nothing():
    net = Net("encryption")
    forged = flipped(net.seal(KINDS["Write"]), "data", 400, 0)
    assert (net.open(forged), net.alarms) == (flipped(KINDS["Write"], "data", 400, 0), [])


@pytest.mark.parametrize("kind", KINDS)
def test_what_a_switch_may_change_causes_no_alarm(kind):
    net = Net()
    moved = replace(net.seal(KINDS[kind]), vc=3, port=2)
    assert (net.open(moved), net.alarms) == (replace(KINDS[kind], vc=3, port=2), [])


@pytest.mark.parametrize("kind", OF_EACH_STREAM)
@pytest.mark.parametrize(
    ("order", "sound"),
    [([0, 2, 3], 1), ([0, 0, 1], 1), ([0, 1, 0, 2], 2), ([1, 0, 2], 0)],
    ids=["dropped", "repeated", "replayed", "reordered"],
)
def test_a_stream_out_of_step_releases_nothing_more(kind, order, sound):
    net = Net()
    sealed = [net.seal(KINDS[kind]) for _ in range(4)]
    opened = [net.open(sealed[at]) for at in order]
    assert opened == [KINDS[kind]] * sound + [None] * (len(order) - sound)
    assert net.alarms == [(B, "integrity", A)]


def test_streams_and_peers_need_no_order_among_them():
    net = Net()
    plain = [transfers(src)[kind] for src in (A, C) for kind in OF_EACH_STREAM]
    sealed = [*map(net.seal, plain)]
    assert [*map(net.open, sealed[::-1])] == plain[::-1]


def test_a_failure_stops_three_streams_from_one_source_until_new_keys():
    net = Net()
    assert net.open(flipped(net.seal(KINDS["Read"]), "tag", 0)) is None
    assert not net.blocks[B].outgoing
    assert [net.open(net.seal(KINDS[kind])) for kind in OF_EACH_STREAM] == [None] * 3
    assert net.alarms == [(B, "integrity", A)]
    for plain in transfers(C, B)["Write"], transfers(B, A)["Write"]:
        assert net.blocks[plain.dst].receive(net.seal(plain)) == plain

    used = [*net.tenant.masters[A, B]]
    net.tenant.rekey()
    assert net.open(net.seal(KINDS["Read"])) == KINDS["Read"]
    assert len({*net.tenant.masters[A, B]} - {*used}) == 2


def test_a_stranger_gets_nothing_and_is_not_believed():
    net = Net()
    net.blocks[A].send(transfers(A, 9)["Write"])
    assert not net.blocks[A].outgoing
    assert net.open(transfers(9, B)["Write"]) is None
    assert net.alarms == [(B, "integrity", 9)]


@pytest.mark.parametrize("kind", ["Write", "WriteFull", "Read Response"])
@pytest.mark.parametrize("beat", [0, 1])
def test_a_poisoned_beat_is_zeros_and_its_flag_is_authenticated(kind, beat):
    net, plain = Net(), flipped(KINDS[kind], "poisoned", 0, beat)
    sealed = net.seal(plain)
    assert sealed.data[beat].data == 0
    expected = deepcopy(plain)
    expected.data[beat] = plain.data[beat]._replace(data=0)
    assert net.open(sealed) == expected
    assert Net().open(flipped(sealed, "poisoned", 0, beat)) is None


def test_isolate_is_not_checked_or_counted():
    net, isolate = Net(), ResponsePart(ISOLATE, src=A, dst=B)
    assert net.open(isolate) == isolate
    assert net.open(net.seal(KINDS["Write Response"])) == KINDS["Write Response"]
    assert net.alarms == []


def test_a_stream_key_serves_its_threshold_and_no_message_says_so():
    net, profile = Net(derived_threshold=3), Profile()
    master = net.tenant.masters[A, B][0]
    for number in range(7):
        key = profile.stream_key(master, number // 3, 1)
        cipher = Cipher(profile, key, (number % 3).to_bytes(12))
        sealed = net.seal(plain := KINDS["Read Response"])
        assert sealed == cipher.seal(plain, Mode.INTEGRITY)
        assert net.open(sealed) == plain
    assert not net.blocks[A].outgoing
    assert [each.epoch for each in net.blocks[B].keys("rx", A).positions] == [0, 2, 0]


def due_for_a_swap(**settings):
    """The epochs of two streams add up to the threshold."""
    net = Net(derived_threshold=4, master_threshold=2, **settings)
    for kind in ["Read", "Write Response"] * 4:
        assert not net.blocks[A].is_swapping
        net.send(KINDS[kind])
    return net


def test_a_swap_is_three_key_rolls_that_nobody_else_sees():
    net = due_for_a_swap()
    net.settle()
    assert net.key_rolls == [(A, 1), (B, 2), (B, 3)]
    assert (net.received, net.alarms, net.tenant.swaps) == (net.sent, [], 1)
    _, second, third = net.tenant.masters[A, B]
    for keys in net.blocks[A].keys("tx", B), net.blocks[B].keys("rx", A):
        assert (keys.positions, keys.slots) == ([Position(second)] * 3, [third, second])
    assert len(net.tenant.masters[B, A]) == 2
    assert not any(block.is_swapping for block in net.blocks.values())


def test_an_epoch_that_is_about_to_wrap_starts_a_swap():
    net = Net(derived_threshold=1, profile=Profile(epoch_bits=32))
    keys = net.blocks[A].keys("tx", B)
    keys.positions[1] = keys.positions[1]._replace(epoch=2**32 - 3)
    net.send(KINDS["Read Response"])
    assert not net.blocks[A].is_swapping
    net.send(KINDS["Read Response"])
    assert rolled_by(net.blocks[A].outgoing[-1]) is Stream.REQUESTS


@pytest.mark.parametrize("seed", range(8))
def test_keys_roll_both_ways_under_load_with_nothing_lost_and_no_iv_used_twice(seed, monkeypatch):
    random, uses, seal = Random(seed), Counter(), SecurityBlock._seal

    def counting(block, plain):
        cipher = block.keys("tx", plain.dst).cipher(stream_of(plain))
        uses[cipher.key, cipher.iv] += 1
        return seal(block, plain)

    monkeypatch.setattr(SecurityBlock, "_seal", counting)
    mode = "integrity" if seed % 4 else "encryption"
    net = Net(mode, ids=(A, B), derived_threshold=2 + seed % 3, master_threshold=3)
    pairs = [(A, B), (B, A)] + [(A, A)] * (seed == 1)
    speeds, overlaps = {}, 0
    for turn in range(900):
        if turn % 60 == 0:
            speeds = defaultdict(lambda: 10 ** random.uniform(0, 2))
        if random.random() < 0.3:
            kinds = transfers(*random.choice(pairs), random.randrange(FREE_TAGS))
            net.send(random.choice([*kinds.values()]))
        elif busy := net.busy():
            net.deliver(*random.choices(busy, [speeds[each] for each in busy]))
        net.tenant.step()
        overlaps += all(
            net.blocks[a]._peers.get(b) and net.blocks[a]._peers[b].to_move for a, b in pairs[:2]
        )
    net.settle()
    assert (net.received, net.alarms) == (net.sent, [])
    assert min(len(net.tenant.masters[pair]) for pair in pairs[:2]) > 5
    assert overlaps
    assert max(uses.values()) == 1


def test_a_sender_with_a_stale_alternate_stops():
    net = due_for_a_swap()
    net.settle(with_tenant=False)
    for _ in range(8):
        net.send(KINDS["Read"])
    net.settle(with_tenant=False)
    assert net.received == net.sent
    net.send(KINDS["Write Response"])
    assert not net.busy()
    assert net.alarms == [(A, "stale", B)]


def test_a_receiver_with_a_stale_alternate_stops_and_its_sender_times_out():
    net = due_for_a_swap(timeout=10)
    net.blocks[B].keys("rx", A).load(1, None)
    net.settle()
    net.blocks[A].step(10)
    assert net.alarms == [(B, "stale", A)]
    net.blocks[A].step(11)
    assert net.alarms[1:] == [(A, "timeout", B)]
    net.send(KINDS["Read"])
    assert not net.busy()


def test_a_receiver_whose_key_roll_times_out_stops():
    net = due_for_a_swap(timeout=10)
    while (stream := (A, B, Stream.REQUESTS)) in net.busy():
        net.deliver(stream)
    net.blocks[B].step(11)
    assert net.alarms == [(B, "timeout", A)]
    assert net.open(net.streams[A, B, Stream.WRITE_RESPONSES][0]) is None


@pytest.mark.parametrize(("end", "direction", "peer"), [(A, "tx", B), (B, "rx", A)])
def test_a_derivation_from_an_invalid_master_key_stops(end, direction, peer):
    net = Net(derived_threshold=2)
    net.blocks[end].keys(direction, peer).load(0, None)
    for _ in range(3):
        net.send(KINDS["Read"])
    net.settle()
    assert net.received[A, B, Stream.REQUESTS] == [KINDS["Read"]] * 2
    assert net.alarms == [(end, "invalid", peer)]


def test_a_tenant_keys_only_the_pairs_that_are_used_and_in_any_order_alike():
    large, small = Net(ids=range(1024)), Net()
    small.seal(transfers(C, A)["Read"])
    assert large.seal(KINDS["Read"]) == small.seal(KINDS["Read"])
    assert [n for n, block in large.blocks.items() if block.peers] == [A, B]
    keys = [key for pair in small.tenant.masters.values() for key in pair]
    assert len({*keys}) == len(keys) == 18
    assert (A, 9) not in small.tenant.masters


OTHER_READINGS = {
    "kdf_salt": bytes(range(32)),
    "kdf_label": b"UALink",
    "context_bytes": 5,
    "context_order": "little",
    "iv_order": "little",
    "tag_bytes": "last",
    "tag_order": "big",
    "request_aad": "as-drawn",
    "poison_bits": (4, 30),
    "encrypts_asi": True,
    "key_expires": "past-threshold",
}


def traffic_under(profile):
    net = Net(derived_threshold=2, profile=profile)
    plain = [*KINDS.values(), flipped(KINDS["Write"], "poisoned", 0, 0)]
    plain[-1].data[0] = plain[-1].data[0]._replace(data=0)
    sealed = [*map(net.seal, plain)]
    assert [*map(net.open, sealed)] == plain
    return sealed


@pytest.mark.parametrize("name", OTHER_READINGS)
def test_each_choice_of_a_profile_changes_the_bits(name):
    sealed = traffic_under(Profile(**{name: OTHER_READINGS[name]}))
    assert sealed != traffic_under(Profile())
    assert None in map(Net(derived_threshold=2).open, sealed)


def test_the_other_choices_are_of_links_and_of_epochs():
    others = {each.name for each in fields(Profile)} - {*OTHER_READINGS}
    assert others == {"tags_without_integrity", "epoch_bits"}
    assert [*map(Profile().has_auth_tags, Mode)] == [False, False, True]
    assert [*map(Profile(tags_without_integrity=True).has_auth_tags, Mode)] == [False, True, True]


def test_as_drawn_two_bits_of_the_address_are_unprotected():
    net = Net(profile=Profile(request_aad="as-drawn"))
    for bit in 18, 19:
        forged = flipped(net.seal(KINDS["Read"]), "addr", bit)
        assert net.open(forged) == flipped(KINDS["Read"], "addr", bit)


def test_nothing_that_holds_a_key_prints_it():
    net = due_for_a_swap()
    net.deliver(net.busy()[0])
    block, masters = net.blocks[A], net.tenant.masters[A, B]
    keys = block.keys("tx", B)
    cipher = keys.cipher(Stream.REQUESTS)
    holders = [masters, *masters, cipher, *keys.positions, dict(net.tenant.masters), block._peers]
    holders += map(vars, (keys, block, net.tenant))
    text = "".join(f"{each} {each!r} {each!s}" for each in holders)
    assert "<key>" in text
    for key in *masters, cipher.key:
        assert not any(form in text for form in (key.hex(), repr(bytes(key))[2:-1]))


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: Security("off"), '"encryption" or "integrity"'),
        (lambda: Security(derived_threshold=0), "from 1 to 4,294,967,295"),
        (lambda: Security(master_threshold=1.5), "not 1.5"),
        (lambda: SecurityBlock(A, "authentication"), "off, encryption, integrity"),
        (lambda: Profile(iv_order="middle"), "'big' or 'little'"),
        (lambda: Profile(kdf_salt=b""), "at least 32 bytes"),
        (lambda: Profile(epoch_bits=31), "32 to 64 bits"),
        (lambda: SecurityBlock(A).keys("tx", B).load(0, b"short"), "^a key is 32 bytes$"),
        (lambda: SecurityBlock(A).keys("tx", B).load(2, bytes(32)), "no slot 2"),
        (lambda: SecurityBlock(A).keys("tx", B).derive(), "holds no key"),
        (lambda: Net().send(transfers(tag=FREE_TAGS)["Read"]), "a tag below 0x7fd"),
        (lambda: Net().send(Request.message(1, src=A, dst=B, tag=0)), "only the security block"),
    ],
)
def test_a_mistake_is_refused_in_words(mistake, words):
    with pytest.raises(UsageError, match=words):
        mistake()
