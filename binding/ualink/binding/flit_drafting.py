"""Drafts the tables for a design's flits, and for the layers that make them."""

from collections.abc import Callable, Sequence
from math import prod

from ualink.binding import flit_wiring, link_wiring
from ualink.binding.description import Role
from ualink.binding.draft import Draft
from ualink.binding.flit_guessing import FLIT_BITS, LINK_UP, Guesser
from ualink.binding.names import words_of
from ualink.binding.packing import UNSETTLED
from ualink.binding.ports import Slice

_MOST_LINKS = 64
_OF_TL_FLITS = "message", "valid", "ready", "port", "first", "last"
_OF_DL_FLITS = {
    "tx": ("valid", "ready", "group_start", "first", "last"),
    "rx": ("valid", "first", "last", "error", "control"),
}
_TL_NEEDS = {
    "data": "of 512, 256, 128, 64 or 32 bits",
    "message": "with M1 and M0",
    "valid": "of one bit",
}
_DL_NEEDS = {"data": "of 5120, 512, 256 or 128 bits", "valid": "of one bit"}
_REMARKS = {
    "tx": "that it sends",
    "rx": "that it receives",
    "from_tl": "that it takes",
    "to_tl": "that it delivers",
    "accelerator_tx": "that its Accelerators send",
    "accelerator_rx": "that they receive",
}
_ABOVE_A_DL = frozenset(("tl", "upper", "client", "user", "app", "txn"))
_OF_AN_ACCELERATOR = frozenset(("acc", "accel", "accelerator", "gpu", "xpu"))


def _with_a_word_of(words: frozenset[str], *, is_wanted: bool) -> Callable[[Slice], bool]:
    return lambda piece: bool(words & {*words_of(piece.path)}) == is_wanted


class FlitGuesses:
    """`free` has each port and member that UPLI, clock and reset have not taken."""

    def __init__(self, role: Role, free: Sequence[Slice]) -> None:
        self._role, self._guesser = role, Guesser(free, _MOST_LINKS if role.routes else 4)
        self.taken = self._guesser.taken
        self.stations = self.ports = 1
        self.tables: dict[str, dict[str, str]] = {}
        self.link_up = ""
        if role is Role.TL:
            self._guess_tl_flits("tx", "rx")
            self.link_up = self._guesser.named(LINK_UP, is_input=True)
        elif role is Role.DL:
            self._guess_tl_flits("to_tl", "from_tl", _with_a_word_of(_ABOVE_A_DL, is_wanted=True))
            self._guess_links("", _with_a_word_of(_ABOVE_A_DL, is_wanted=False))
        elif role is Role.POD:
            for prefix in "accelerator_", "":
                self._guess_links(
                    prefix, _with_a_word_of(_OF_AN_ACCELERATOR, is_wanted=bool(prefix))
                )
        else:
            self._guess_links("", bool)

    def _guess_tl_flits(self, sent: str, taken: str, fits: Callable[[Slice], bool] = bool) -> None:
        guesser, widths = self._guesser, (*flit_wiring.WORD_WIDTHS, 2 * FLIT_BITS, 4 * FLIT_BITS)
        for table in sent, taken:
            signals = [*_OF_TL_FLITS, *["error"] * (table != "tx")]
            found = guesser.direction(signals, widths, is_input=table == taken, fits=fits)
            self.tables[table] = found
            if found:
                self.ports = max(self.ports, guesser.chosen["data"].bits // FLIT_BITS)

    def _guess_links(self, prefix: str, fits: Callable[[Slice], bool]) -> None:
        guesser, lanes = self._guesser, range(1, _MOST_LINKS + 1)
        widths = {bits * count for bits in link_wiring.WORD_WIDTHS for count in lanes}
        for way, signals in _OF_DL_FLITS.items():
            found = guesser.direction(signals, widths, is_input=way == "rx", fits=fits)
            signal, pattern = ("link_up", LINK_UP) if way == "tx" else ("fault", r"(?<!de)fault")
            if text := guesser.named(pattern, is_input=way == "rx", fits=fits):
                found[signal] = text
            self.tables[prefix + way] = found
        if valid := guesser.chosen.get("valid"):
            links = valid.bits * prod(map(len, guesser.counts(valid)))
            sizes = [len(each) for each in guesser.counts(guesser.chosen["data"]) if len(each) > 1]
            ports = sizes[-1] if len(sizes) > 1 else 1 if self._role.routes else links
            self.ports = ports if ports in (1, 2, 4) else 1
            self.stations = links // self.ports

    def write(self, draft: Draft) -> None:
        if self._role is not Role.DL:
            self._write_tl_facts(draft)
        if self._role.has_links:
            self._write_dl_facts(draft)
        for table, found in self.tables.items():
            is_tl = self._role is Role.TL or table.endswith("_tl")
            draft.lines += [
                "",
                f"[{table}]  # the {'TL' if is_tl else 'DL'} flits {_REMARKS[table]}",
            ]
            draft.matched += len(found)
            for signal, text in found.items():
                draft.key(signal, text, "CHECK: a guess from its name")
            is_sent, needs = table.endswith(("tx", "to_tl")), _TL_NEEDS if is_tl else _DL_NEEDS
            if table == "from_tl" or (is_sent and not is_tl):
                needs = needs | {"ready": "of one bit"}
            for signal in [each for each in needs if each not in found]:
                way = "out" if is_sent != (signal == "ready") else "in"
                draft.key(signal, UNSETTLED, f"TODO: an {way}put {needs[signal]}")
                draft.unsettled.append(f"{table} {signal}")
            if is_tl:
                draft.comment(
                    'word_order = "high-first" and byte_order = "big" are the other choices.'
                )
            else:
                draft.comment('byte_order = "big" is the other choice.')

    def _write_tl_facts(self, draft: Draft) -> None:
        draft.lines += ["", "[tl]"]
        if not self._role.routes:
            draft.key("device", "accelerator", 'CHECK: or "switch"; it picks the caches\' index')
            draft.key("auth", False, "CHECK: true if it sends AuthTags")
        draft.key("cache_ways", 4, "CHECK: of its receive address cache; 0 if it has none")
        draft.key("accelerators", 1024, "CHECK: the rows of that cache")
        if self.link_up:
            draft.key("link_up", self.link_up)

    def _write_dl_facts(self, draft: Draft) -> None:
        draft.lines += ["", "[dl]"]
        if self._role is Role.DL:
            draft.key("device", "accelerator", 'CHECK: or "switch"')
        draft.key(
            "gbps",
            800,
            "CHECK: of four lanes together" + ", or of this port" * (self._role is Role.DL),
        )
        draft.key("flit_cycles", 10, "CHECK: clock cycles in a flit time at that speed")
        draft.key("replay_flits", 1, "CHECK: how many flits its replay buffer holds, at least")
        draft.key("replay_limit", 50, "CHECK: its Rx_replay_limit")
        draft.comment('crc_order = "x0-in-bit-7" and header_order = "big" are the other readings.')
        draft.comment("If software must enable a link, write the hook enable_link.")
