"""Groups findings by rule and then by message, and shows a few locations for each message."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from rocm_migrate.engine.findings import Finding, Skipped
from rocm_migrate.engine.registry import all_rules
from rocm_migrate.engine.rules import Rule
from rocm_migrate.reports.sections import Section
from rocm_migrate.system.wording import counted

Item = TypeVar("Item")


class Limits(NamedTuple):
    unfolded: int  # up to this number, all findings are shown
    messages: int  # of one rule
    locations: int  # of one message


_LIMITS = {
    Section.BLOCKERS: Limits(unfolded=40, messages=8, locations=3),
    Section.FIXES: Limits(unfolded=10, messages=2, locations=2),
    Section.ADVICE: Limits(unfolded=10, messages=2, locations=2),
    Section.WORKS: Limits(unfolded=0, messages=0, locations=0),
}
_MOST_PATHS = 10


class Topic(NamedTuple):
    """The findings of one rule that have the same message."""

    message: str
    shown: Sequence[Finding]
    rest: str  # the text that counts those which are not shown


class RuleGroup(NamedTuple):
    rule: Rule
    extent: str
    topics: Sequence[Topic]
    rest: str
    example: Finding

    @property
    def is_folded(self) -> bool:
        return bool(self.rest) or not self.topics or any(topic.rest for topic in self.topics)


class SkippedGroup(NamedTuple):
    reason: str
    paths: Sequence[str]
    rest: str


def grouped(items: Iterable[Item], key: Callable[[Item], str]) -> dict[str, list[Item]]:
    """The largest group first."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def rules_by_name() -> dict[str, Rule]:
    return {rule.name: rule for rule in all_rules()}


def extent(findings: Sequence[Finding], noun: str = "location") -> str:
    return f"{counted(len(findings), noun)} in {counted(len({f.path for f in findings}), 'file')}"


def fold(findings: Sequence[Finding], *, everything: bool = False) -> list[RuleGroup]:
    """Group findings of one section."""
    if not findings:
        return []
    limits = _LIMITS[Section.of(findings[0])]
    if everything or len(findings) <= limits.unfolded:
        limits = Limits(*[len(findings)] * 3)
    rules = rules_by_name()
    groups = []
    for name, of_rule in grouped(findings, lambda finding: finding.rule).items():
        alike = list(grouped(of_rule, lambda finding: finding.message).values())
        topics = [_topic(same, limits.locations) for same in alike[: limits.messages]]
        others = [finding for same in alike[limits.messages :] for finding in same]
        rest = f"and {extent(others, 'other location')}" if others and topics else ""
        groups.append(RuleGroup(rules[name], extent(of_rule), topics, rest, alike[0][0]))
    return groups


def _topic(findings: Sequence[Finding], most: int) -> Topic:
    if len(findings) <= most + 1:  # "and 1 more" would take as much room as the finding
        return Topic(findings[0].message, findings, "")
    return Topic(
        findings[0].message, findings[:most], f"and {extent(findings[most:], 'more location')}"
    )


def fold_skipped(skipped: Sequence[Skipped], *, everything: bool = False) -> list[SkippedGroup]:
    """By reason, with the routine ones, such as environments, last."""
    most = len(skipped) if everything else _MOST_PATHS
    groups = []
    for is_routine in (False, True):
        entries = (entry for entry in skipped if entry.routine is is_routine)
        for reason, same in grouped(entries, lambda entry: entry.reason).items():
            rest = f"and {len(same) - most:,} more" if len(same) > most else ""
            groups.append(SkippedGroup(reason, [entry.path for entry in same[:most]], rest))
    return groups
