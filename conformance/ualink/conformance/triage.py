"""Groups violations under their first cause, and says whose fault each group is."""

from dataclasses import dataclass, field

from ualink.binding import Role
from ualink.binding.suspects import Suspect
from ualink.conformance.results import CaseResult, Results
from ualink.conformance.simulation.job import Fault
from ualink.protocol.findings import Violation
from ualink.protocol.security.checks.exact import PROFILE_RULES

SHOWN_IN_FULL = 3
"""So many findings are shrunk, and printed whole."""

CONTROL_CASES = "plain_traffic", "plain_link_traffic", "plain_protected_traffic"
"""Each role has one. If it passes, random values of every field have crossed the binding."""

_SIGNALS_NAMED = 6
_LEAST_SAFE_REPLAY_LIMIT = 40
_JUDGED_AGAINST = {
    "UPLI.rsp-status-reflects-outcome": "memory and unmapped",
    "UPLI.req-src-is-own-id": "accelerator_id, or else the hook configure",
    "UPLI.atomic-unsupported-error": "atomics",
    "UPLI.atomic-optype-decoded": "atomics",
    "UPLI.single-copy-not-torn": "single_copy_atomic_bytes",
    "UPLI.port-id-in-range": "bifurcations",
    "UPLI.credit-init-done-raised": "bifurcations and limits.stall_cycles",
    "RAS.accelerator-protocol-error-as-control": "detects",
    "RAS.switch-protocol-error-as-control": "detects",
    "RAS.drop-mode-default-scope": "drop_mode_scope",
    "RAS.data-error-no-drop": "escalates_data_errors",
    "RAS.control-error-reported": "the hook status",
    "RAS.data-error-reported": "the hook status",
    "RAS.watchdog-programmable": "limits.watchdog_slack_cycles and the hook set_watchdog",
    "SW.config-drop-mode-clearable": "the hook recover",
    "SW.config-drop-mode-visible": "the hook status",
    "SW.denied-logged": "the hook status",
    "SW.strict-ordering-supported": "ordering",
    "TL.write-message-be-appended": "tl.message_enables",
    "TL.write-be-position": "tl.enables_by_address",
    "TL.init-shared-flag": "tl.shared_data",
    **dict.fromkeys(("TL.cache-index-to-switch", "TL.cache-index-to-accelerator"), "tl.device"),
    **dict.fromkeys(("TL.cache-size-switch", "TL.cache-size-accelerator"), "tl.accelerators"),
    **dict.fromkeys(("TL.cache-absent-uncompressed", "TL.cache-load"), "tl.cache_ways"),
    **dict.fromkeys(
        ("TL.tx-request-order", "TL.rx-request-order", "TL.response-order"), "ordering"
    ),
    **dict.fromkeys(
        ("RAS.link-down-switch-reported", "RAS.link-down-accelerator-reported"), "the hook status"
    ),
    **dict.fromkeys(
        (
            *("DL.ack-current", "DL.replay-req-on-gap", "DL.replay-on-request"),
            *("DL.state-fault-from-any", "DL.state-four-control-flits", "DL.state-nop-to-up"),
        ),
        "dl.latency",
    ),
    **dict.fromkeys(
        ("DL.rate-ack-1us", "DL.devid-ack-1us", "DL.portnum-ack-1us", "DL.chan-response-1us"),
        "dl.gbps and dl.replay_flits",
    ),
    "DL.pack-no-wait": "dl.latency and dl.replay_flits",
    **dict.fromkeys(("DL.uart-first-credit-update", "DL.uart-reset-response"), "dl.patience"),
    **dict.fromkeys(("DL.replay-req-retry", "DL.replay-req-only-on-gap"), "dl.replay_limit"),
    **dict.fromkeys(("DL.replay-req-one-per-group", "DL.replay-req-prompt"), "tx.group_start"),
    "DL.ack-timeout": "dl.ack_timeout, or else the hook set_timers",
    "DL.uart-reset-retry-10ms": "dl.reset_retry, or else the hook set_timers",
    "DL.chan-pending-followup-10ms": "dl.pending_follow_up, or else the hook set_timers",
    "DL.pace-to-partner-rate": "dl.pacing_burst and dl.gbps",
    "DL.devid-type": "dl.device, or tl.device",
    "DL.state-link-up-indication": "tx.link_up",
    **dict.fromkeys(PROFILE_RULES, "security.profile"),
    "SEC.cipher": "security.profile, and the order of a key's bytes in load_key",
    **dict.fromkeys(
        ("SEC.rekey-tx", "SEC.rekey-rx", "SEC.swap-trigger"), "the hook set_thresholds"
    ),
    **dict.fromkeys(
        (
            *("SEC.master-key-pair", "SEC.rekey-software-trigger", "SEC.stale-key-replaceable"),
            *(f"SEC.swap-{stream}-stream" for stream in ("request", "read", "write")),
        ),
        "the hooks load_key and derive",
    ),
    **dict.fromkeys(
        ("SEC.rekey-invalid-master-stops", "SEC.swap-stale-stops"),
        "the hooks load_key, set_thresholds and security_events",
    ),
    **dict.fromkeys(
        ("SEC.trusted-registers", "SEC.lockable-registers", "SEC.lock-by-dsm-only"),
        "the hooks act_as, lock and is_locked",
    ),
    "SEC.rekey-hardware-limit": "the hook set_count",
    "SEC.no-traffic-before-keys": "that only the hook enable lets traffic through",
    "SEC.modes-encrypt-only": "the hook set_mode",
    **dict.fromkeys(("SEC.fail-reported", "SEC.swap-event"), "the hook security_events"),
    "SEC.swap-marks-stale": "the hook key_state",
    "SEC.swap-timeout-stops": "security.key_roll_timeout, and the hook security_events",
    "SEC.unconfigured-isolated": "security.isolates",
    "SEC.modes-with-integrity": "security.integrity, and the hook set_mode",
}
_SIGNS_OF_ANOTHER_LINK = (
    *("TL.auth-", "TL.cache-", "TL.creq-cache-hit", "TL.creq-rx-address"),
    *("TL.data-follows-control", "TL.credit-return-complete", "UPLI.stack-tl-"),
    *(f"UPLI.{channel}-authtag-zero-off" for channel in ("req", "rdrsp", "wrrsp")),
)
"""What plain traffic breaks first if the two ends of a link are not set up alike."""


@dataclass
class Finding:
    result: CaseResult
    violation: Violation
    fault: Fault
    why: str
    followers: list[tuple[CaseResult, Violation]] = field(default_factory=list)
    """The same violation in other cases, and what else broke wherever it showed."""

    @property
    def blame(self) -> str:
        who = {"design": "the design", "binding": "probably the binding"}
        return f"{who.get(self.fault, 'the design or its binding')}: {self.why}"

    @property
    def knock_ons(self) -> list[str]:
        others = [each.rule for _, each in self.followers if each.rule != self.violation.rule]
        return list(dict.fromkeys(others))

    @property
    def other_cases(self) -> int:
        return len({id(result) for result, _ in self.followers if result is not self.result})


def findings(results: Results) -> list[Finding]:
    """Failures before warnings. Cases go together if the same thing went wrong first in them."""
    groups: dict[tuple[str, str], list[tuple[CaseResult, Violation]]] = {}
    # A stress is a cause only if the symptom never shows without one, so such cases come last.
    for result in sorted(results.cases, key=lambda result: bool(result.outcome.charged)):
        symptom = result.outcome.symptom
        for violation in result.outcome.violations:
            cause = symptom if symptom and violation.fails else violation
            groups.setdefault((result.design.name, cause.rule), []).append((result, violation))
    found = [
        Finding(*first, *_fault(results, *first), followers)
        for first, *followers in groups.values()
    ]
    order = {id(result): place for place, result in enumerate(results.cases)}
    return sorted(found, key=lambda each: (not each.violation.fails, order[id(each.result)]))


def _fault(results: Results, result: CaseResult, violation: Violation) -> tuple[Fault, str]:
    """Our stimulus is never at fault here: it is checked too, and a breach ends the case first."""
    design, outcome = result.design, result.outcome
    if design.is_ours:
        return "design", "the stimulus was legal"
    control = results.controls.get(design)
    works = control is not None and control.status in ("passed", "waived")
    if outcome.binding_doubt and not works:
        return "binding", outcome.binding_doubt
    symptom = outcome.symptom if violation.fails and outcome.symptom else violation
    near = [each for each in design.suspects if _bears_on(each.signal, symptom.rule)]
    if works:
        near = [each for each in near if not each.is_absent]
    for each in near if works else design.suspects:
        if each.against:
            return "binding", str(each)
    to_check = [_JUDGED_AGAINST[violation.rule]] if violation.rule in _JUDGED_AGAINST else []
    if design.description.dl.replay_limit < _LEAST_SAFE_REPLAY_LIMIT:
        to_check.append("dl.replay_limit, which is too near the round trip of the suite's links")
    if works:
        # Plain traffic has credit to spare, so it proves little of how credits are bound.
        to_check += _named([each for each in near if "Credit" in each.signal], symptom)
        if not to_check:
            return "design", "the stimulus was legal, and plain traffic passes through this binding"
        return "undecided", f"check {'; '.join(to_check)}"
    tied = [name for name, value in design.description.ties.items() if value]
    to_check += [f"the ties of {', '.join(tied)}"] * bool(tied) + _named(near, symptom)
    role = design.description.role
    has_tl = role is Role.TL or (role.has_links and role is not Role.DL)
    if has_tl and symptom.rule.startswith(_SIGNS_OF_ANOTHER_LINK):
        to_check.append("tl.auth, tl.device, and the cache's tl.accelerators and tl.cache_ways")
    elif role is Role.DL and symptom.rule not in outcome.held:
        to_check.append("message, word_order and byte_order in [from_tl] and [to_tl]")
    elif role is Role.TL and symptom.rule.startswith("TL."):
        to_check += ["message, word_order and byte_order in [tx] and [rx]"] * (
            symptom.rule not in outcome.held
        )
    elif role is Role.SECURITY and symptom.rule not in PROFILE_RULES:
        to_check.append("that [egress] and [ingress] are the two with ciphertext")
        to_check.append("that configure gives each copy its ID")
    if design.description.hooks and symptom.rule not in outcome.held:
        to_check.append("the hooks")
    if not to_check:
        return "design", "the stimulus was legal, and each signal concerned is bound by its name"
    return "undecided", f"plain traffic does not pass, so check {'; '.join(to_check)}"


def _named(suspects: list[Suspect], symptom: Violation) -> list[str]:
    """A phrase for them, if there are any. Those that the violation mentions come first."""
    text = f"{symptom.expected} {symptom.actual}"
    ranked = sorted(suspects, key=lambda each: (each.signal not in text, each.is_absent))
    signals = list(dict.fromkeys(each.signal for each in ranked))
    more = f" and {len(signals) - _SIGNALS_NAMED} more" * (len(signals) > _SIGNALS_NAMED)
    return [f"the binding of {', '.join(signals[:_SIGNALS_NAMED])}{more}"] * bool(signals)


def _bears_on(signal: str, rule_id: str) -> bool:
    """Roughly. Bad parity on any input stops a design, so that bears on every rule."""
    if "Clk" in signal or signal.endswith("InitDone"):
        return rule_id.startswith("CONN.") or "init" in rule_id
    if "Credit" in signal:
        return "credit" in rule_id or rule_id == "UPLI.rsp-for-every-request"
    return signal.endswith(("Parity", "Pool", "VC")) or not (
        "credit" in rule_id or "CONN." in rule_id
    )
