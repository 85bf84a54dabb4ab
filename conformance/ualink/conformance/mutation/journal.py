"""Keeps each mutant's fate as it is found, so that a campaign can go on after an interruption."""

import json
from contextlib import suppress
from pathlib import Path

from ualink.conformance.mutation.judging import Fate
from ualink.conformance.reports.folder import DEFAULT_PARENT, made_folder
from ualink.protocol import UalinkError

FORMAT = 1
JOURNAL, REPORT = "mutants.jsonl", "mutants.json"


class Journal:
    """`campaign` stands for all that decides a fate. Fates found under another are not taken."""

    def __init__(self, named: Path | None, campaign: str) -> None:
        heading = json.dumps({"format": FORMAT, "campaign": campaign})
        earlier = [file.parent for file in sorted(DEFAULT_PARENT.glob(f"run-*/{JOURNAL}"))]
        same = (each for each in earlier if _lines(each)[:1] == [heading])
        self.folder = made_folder(named or next(same, None))
        lines = _lines(self.folder)
        if lines[:1] != [heading] and (lines or (self.folder / REPORT).exists()):
            raise UalinkError(
                f"{self.folder} holds another campaign, with another design, seed, choice of "
                "cases or ualink. Name another --out."
            )
        self.fates: dict[str, Fate] = {}
        for line in lines[1:]:
            with suppress(ValueError, TypeError, KeyError):  # A kill may have cut it short.
                entry = json.loads(line)
                self.fates[entry["id"]] = Fate(*[entry[name] for name in Fate._fields])
        self._append("" if lines else heading)

    def add(self, mutant_id: str, fate: Fate) -> None:
        self.fates[mutant_id] = fate
        self._append(json.dumps({"id": mutant_id, **fate._asdict()}))

    def _append(self, line: str) -> None:
        with (self.folder / JOURNAL).open("a", encoding="utf-8") as file:
            file.write(f"{line}\n")


def _lines(folder: Path) -> list[str]:
    file = folder / JOURNAL
    return file.read_text("utf-8", "replace").splitlines() if file.is_file() else []
