"""Security blocks of the Python model, with a mistake in each, under a scoreboard."""

from collections import defaultdict, deque
from dataclasses import replace
from itertools import count, permutations
from random import Random

from support.traces import Outcome
from ualink.protocol.findings import Ledger
from ualink.protocol.security.block import FREE_TAGS, SecurityBlock
from ualink.protocol.security.checks.scoreboard import SecurityScoreboard
from ualink.protocol.security.profile import OURS
from ualink.protocol.security.terms import KEY_BYTES, Mode, stream_of
from ualink.protocol.tl import ResponsePart
from ualink.protocol.upli import Payload, Request

BLOCKS = "the security blocks"
A, B, C = 0x005, 0x2C1, 0x13A


class Block(SecurityBlock):
    """The model, with the steps of sending laid open for a subclass to get wrong."""

    def cipher(self, keys, plain):
        return keys.cipher(stream_of(plain))

    def seal(self, cipher, plain):
        return cipher.seal(plain, self.mode)

    def advance(self, keys, plain):
        keys.advance(stream_of(plain))

    def _seal(self, plain):
        keys = self.keys("tx", plain.dst)
        if keys.is_running:
            self.outgoing.append(self.seal(self.cipher(keys, plain), plain))
            self.advance(keys, plain)
        return keys.is_running


class SecurityTrace:
    """Each call of the scoreboard takes a cycle. Only `named` is known to the scoreboard."""

    def __init__(self, mode=Mode.INTEGRITY, named=OURS, ids=(A, B), seed=0):
        self.mode, self.ids, self.random = mode, ids, Random(seed)
        self.ledger = Ledger()
        self.scoreboard = SecurityScoreboard(self.ledger, mode, named)
        self.blocks, self.masters = {}, []
        self.under_way = defaultdict(deque)
        self.held = set()
        """The flows on which nothing arrives."""
        self._outcome, self._cycles = Outcome({BLOCKS: self.ledger}), count()

    def build(self, design=Block, derived=None, master=None):
        """`design` is a class of block, or a profile for the model."""
        kind, profile = (design, OURS) if isinstance(design, type) else (Block, design)
        self.blocks = {number: kind(number, self.mode, profile) for number in self.ids}
        for pair in permutations(self.ids, 2):
            self._load(pair, 0)
            self._load(pair, 1)
            for keys in self.ends(pair):
                keys.set_thresholds(derived, master)
                keys.derive()
        return self

    def ends(self, pair):
        src, dst = pair
        ends = [self.blocks[src].keys("tx", dst), self.blocks[dst].keys("rx", src)]
        return ends + ([self.scoreboard.exact.keys(*pair)] if self.scoreboard.exact else [])

    def _load(self, pair, slot):
        self.masters.append(self.random.randbytes(KEY_BYTES))
        for keys in self.ends(pair):
            keys.load(slot, self.masters[-1])

    def replace_stale_keys(self):
        for pair in permutations(self.ids, 2):
            for slot in 0, 1:
                if all(keys.slots[slot] is None for keys in self.ends(pair)):
                    self._load(pair, slot)

    def _tell(self, call, *arguments):
        self.scoreboard.cycle = cycle = next(self._cycles)
        call(*arguments)
        self._outcome.note(cycle)

    def plain(self, kind, src=A, dst=B, **changes):
        """A transaction of this kind, with random contents."""
        random = self.random
        header = {"src": src, "dst": dst, "tag": random.randrange(FREE_TAGS), "port": 0}
        addr, data = random.getrandbits(49) << 8, random.randbytes(128)
        beats = [Payload(random.getrandbits(512)) for _ in range(2)]
        transfer = {
            "Read": lambda: Request.read(addr, 64, **header),
            "Write": lambda: Request.write(addr + 20, data[:70], **header),
            "WriteFull": lambda: Request.write_full(addr, data, **header),
            "AtomicR": lambda: Request.atomic(0, addr, 8, [77], **header),
            "Read Response": lambda: ResponsePart(data=beats, **header),
            "single beat": lambda: ResponsePart(data=beats[:1], offset=2, last=False, **header),
            "Write Response": lambda: ResponsePart(**header),
        }[kind]()
        return replace(transfer, **changes)

    def offer(self, plain):
        """A block's input. Until it is given to `take`, the block may send other things first."""
        self._tell(self.scoreboard.offered, plain)
        return plain

    def take(self, plain):
        self.blocks[plain.src].send(plain)
        self._collect(self.blocks[plain.src])

    def _collect(self, block):
        while block.outgoing:
            sealed = block.outgoing.popleft()
            self._tell(self.scoreboard.sent, block.id, sealed)
            self.under_way[block.id, sealed.dst, stream_of(sealed)].append(sealed)

    @property
    def moving(self):
        return [flow for flow, queue in self.under_way.items() if queue and flow not in self.held]

    def arrive(self, flow):
        sealed, block = self.under_way[flow].popleft(), self.blocks[flow[1]]
        self._tell(self.scoreboard.arrived, sealed)
        if (plain := block.receive(sealed)) is not None:
            self._tell(self.scoreboard.delivered, block.id, plain)
        self._collect(block)

    def settle(self):
        while moving := self.moving:
            self.arrive(moving[0])

    def carry(self, *transactions):
        """One at a time, each a kind or a plaintext."""
        for each in transactions:
            self.take(self.offer(self.plain(each) if isinstance(each, str) else each))
            self.settle()
        return self

    def judge(self):
        self.held.clear()
        self.settle()
        self._tell(self.scoreboard.time_is_up)
        return self._outcome
