"""Which of a design's cases a run is to have."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from ualink.binding.errors import suggestion
from ualink.conformance.case import Case, all_cases
from ualink.conformance.design import Design
from ualink.protocol import UalinkError
from ualink.protocol.rules import Rule, rule


@dataclass(frozen=True)
class Selection:
    """A case must fit a pattern, and bear on one of the rules or sections, if any are given."""

    patterns: Sequence[str] = ()
    """Each a case's whole name, or else a part of names, with shell wildcards."""
    rules: Sequence[str] = ()
    """Ids, or the starts of ids, with shell wildcards."""
    sections: Sequence[str] = ()
    tour: bool = False
    """If nothing else is given, only the tour's cases."""

    @property
    def is_narrowed(self) -> bool:
        return bool(self.patterns or self.rules or self.sections)

    def cases_by_design(self, designs: Sequence[Design]) -> dict[Design, list[Case]]:
        """Each pattern, rule and section must choose a case, or a typo would narrow a pass."""
        of_rules = [Selection(rules=[each]) for each in self.rules]
        of_rules += [Selection(sections=[each]) for each in self.sections]
        parts = [Selection([each]) for each in self.patterns] + of_rules
        for part in parts or [self]:
            if not any(map(part.cases_for, designs)):
                raise UalinkError(part._why_nothing(designs))
        cases = {design: self.cases_for(design) for design in designs}
        for part in parts:
            if not any({*part.cases_for(design)} & {*cases[design]} for design in designs):
                others = "--rule and --section leave" if part.patterns else "-k leaves"
                raise UalinkError(f"{part._as_flag()}: {others} none of its cases.")
        return cases

    def cases_for(self, design: Design) -> list[Case]:
        cases = design.cases
        if self.tour and not self.is_narrowed:
            cases = [case for case in cases if case.in_tour]
        if self.patterns:
            names = {case.name.lower() for case in (*all_cases(), *cases)}
            globs = [p if p in names else f"*{p}*" for p in map(str.lower, self.patterns)]
            cases = [c for c in cases if any(fnmatchcase(c.name.lower(), glob) for glob in globs)]
        if self.rules or self.sections:
            wanted = self._rules_judged_on(design)
            named = {rule_id for case in design.cases for rule_id in case.rules}
            # A passive check judges all traffic, so it also gets the cases that name no rule.
            is_passive = any(rule(each).judge != "case" or each not in named for each in wanted)
            cases = [c for c in cases if (wanted & set(c.rules) if c.rules else is_passive)]
        return sorted(
            cases, key=lambda case: design.bug is not None and case.name != design.bug.case
        )

    def _rules(self, design: Design) -> list[Rule]:
        known, chosen = design.rules, []
        for text in self.rules:
            found = [r for r in known.values() if r.id.lower() == text.lower()]
            found = found or [
                r for r in known.values() if fnmatchcase(r.id.lower(), f"{text.lower()}*")
            ]
            if not found:
                raise UalinkError(f"--rule: there is no rule {text!r}{suggestion(text, known)}")
            chosen += found
        for text in self.sections:
            found = [r for r in known.values() if r.cites(text)]
            if not found:
                cited = {each for r in known.values() for each in r.sections}
                hint = suggestion(text, cited)
                raise UalinkError(f"--section: no rule cites section {text}{hint}")
            chosen += found
        return chosen

    def _rules_judged_on(self, design: Design) -> set[str]:
        role = design.description.role
        return {
            each.alias_of or each.id for each in self._rules(design) if role.is_among(each.roles)
        }

    def _as_flag(self) -> str:
        flag = "-k" if self.patterns else "--rule" if self.rules else "--section"
        return " ".join([flag, *self.patterns, *self.rules, *self.sections])

    def _why_nothing(self, designs: Sequence[Design]) -> str:
        """Of one that has at most one pattern, rule or section."""
        if not self.is_narrowed:
            return "There is no case to run."
        if not self.patterns:
            first = self._rules(designs[0])[0]
            return f"{self._as_flag()}: no case judges {first.id} here. {first.where_judged}"
        (pattern,) = self.patterns
        for case in all_cases():
            if case.name == pattern.lower():
                return f"The case {case.name} is for a design of role {' or '.join(case.roles)}."
        names = [case.name for design in designs for case in design.cases]
        # A pattern is often one word of a name.
        hint = suggestion(pattern, names + [word for name in names for word in name.split("_")])
        return f"-k: no case matches {pattern!r}{hint or '. --list shows their names.'}"
