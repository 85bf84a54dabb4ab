"""The registry of rules: what each one says, and how, if at all, it is checked."""

from ualink.protocol.rules.registry import Rule, UnknownRuleError, all_rules, rule

__all__ = ["Rule", "UnknownRuleError", "all_rules", "rule"]
