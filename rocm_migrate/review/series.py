"""Splits a port into one step for each concern. The project works after each of them."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from rocm_migrate.engine.findings import Concern, Finding, Requirement
from rocm_migrate.engine.notes import notes_of
from rocm_migrate.engine.patch import render_patch
from rocm_migrate.engine.plan import FileChange, build_plan
from rocm_migrate.engine.registry import all_rules
from rocm_migrate.reports.plain_text import counted, visible
from rocm_migrate.review.port import Port
from rocm_migrate.review.wording import HELPER_UPDATE_SUBJECT, WORDING

AUTHOR_NAME = "rocm-migrate"
AUTHOR_EMAIL = "noreply@rocm-migrate.invalid"
_WIDTH = 72


@dataclass(frozen=True)
class Step:
    concern: Concern
    changes: Sequence[FileChange]  # from the tree that the step before it left
    fixed: Sequence[Finding]
    requirements: Sequence[Requirement]

    @property
    def subject(self) -> str:
        if self.concern is Concern.HELPER and any(c.before is not None for c in self.changes):
            return HELPER_UPDATE_SUBJECT
        return WORDING[self.concern].subject

    @property
    def why(self) -> str:
        return WORDING[self.concern].why

    @cached_property
    def patch(self) -> bytes:
        return render_patch(self.changes)

    @property
    def reasons(self) -> list[str]:
        """For each rule, what it finds and how often it was fixed."""
        summaries = {rule.name: rule.summary for rule in all_rules()}
        return [
            f"{summaries[rule]} ({counted(count, 'place')}; rule `{rule}`)"
            for rule, count in Counter(finding.rule for finding in self.fixed).most_common()
        ]

    @property
    def cautions(self) -> list[str]:
        """Why the unsafe fixes among these may change behaviour."""
        reasons = Counter(f.fix.unsafe_because for f in self.fixed if f.fix)
        return [f"{why} ({counted(count, 'place')})" for why, count in reasons.items() if why]

    @property
    def body(self) -> str:
        """The commit message below its subject."""
        lists = {
            "What it mends:": self.reasons,
            "Read these with care, as they may change behaviour:": self.cautions,
            "What has to be installed:": list(map(describe_requirement, self.requirements)),
        }
        paragraphs = [
            _wrapped(self.why),
            *(
                "\n".join([heading, *(_wrapped(item, "* ") for item in items)])
                for heading, items in lists.items()
                if items
            ),
            *map(_wrapped, notes_of(self.fixed)),
        ]
        return "\n\n".join(paragraphs) + "\n"


def describe_requirement(requirement: Requirement) -> str:
    reason = requirement.reason.rstrip(".")
    return f"`{requirement.package}`" + (f" ({reason})" if reason else "")


def build_series(port: Port) -> list[Step]:
    """Each step is the difference between the plans of two growing sets of fixes."""
    final = {change.path: change for change in port.plan.changes}
    helper = {path: c for path, c in final.items() if c.generated_for is Concern.HELPER}
    steps = []
    concerns: set[Concern] = set()
    done: Mapping[str, FileChange] = {}
    named: set[str] = set()
    for concern in Concern:
        concerns.add(concern)
        own = [finding for finding in port.plan.fixed if finding.concern is concern]
        if not own and concern is not Concern.HELPER:
            continue
        accepted = [finding for finding in port.plan.fixed if finding.concern in concerns]
        is_last = len(accepted) == len(port.plan.fixed)
        plan = port.plan if is_last else build_plan(port.project, accepted)
        reached = {**done, **{c.path: c for c in plan.changes if c.path in final}, **helper}
        needed = [need for need in plan.requirements if need.package not in named]
        named.update(need.package for need in needed)
        if changes := list(_difference(done, reached)):
            steps.append(Step(concern, changes, own, needed))
        done = reached
    return steps


def _difference(
    done: Mapping[str, FileChange], reached: Mapping[str, FileChange]
) -> Iterator[FileChange]:
    for path, change in sorted(reached.items()):
        if path not in done:
            yield change
        elif done[path].after != change.after:
            yield FileChange(path, done[path].after, change.after, (), change.generated_for)


def _wrapped(text: str, bullet: str = "") -> str:
    lines = textwrap.wrap(
        visible(text),
        _WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )
    # `git am` ends the message at a line that looks like the start of a patch or of a mail.
    starts = ("---", "diff -", "Index: ", "From ")
    return "\n".join(f" {line}" if line.startswith(starts) else line for line in lines)
