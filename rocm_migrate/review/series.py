"""Splits a port into one step for each concern. The project works after each of them."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rocm_migrate.embedding.placement import HELPER
from rocm_migrate.engine.attributes import is_marking, with_attributes
from rocm_migrate.engine.findings import Concern, Finding, Requirement
from rocm_migrate.engine.notes import notes_of
from rocm_migrate.engine.patch import render_patch
from rocm_migrate.engine.plan import FileChange, build_plan
from rocm_migrate.engine.port import Port
from rocm_migrate.review.reasons import Reason, reasons_for
from rocm_migrate.review.wording import HELPER_UPDATE_SUBJECT, wording_for
from rocm_migrate.system.caching import cached_property
from rocm_migrate.system.wording import counted, visible

AUTHOR_NAME = "rocm-migrate"
AUTHOR_EMAIL = "noreply@rocm-migrate.invalid"
_WIDTH = 72
_MOST_ITEMS = 10
_CODE_OR_COUNT = re.compile(r"`[^`]+`|\([\d,]+ (?:location|file)s?\)")


@dataclass(frozen=True)
class Step:
    concern: Concern
    changes: Sequence[FileChange]  # from the tree that the step before it left
    fixed: Sequence[Finding]
    reasons: Sequence[Reason]
    requirements: Sequence[Requirement]

    @property
    def subject(self) -> str:
        if self.concern is Concern.HELPER and any(c.before is not None for c in self.changes):
            return HELPER_UPDATE_SUBJECT
        return wording_for(self.concern, self.fixed).subject

    @property
    def why(self) -> str:
        return wording_for(self.concern, self.fixed).why

    @cached_property
    def patch(self) -> bytes:
        return render_patch(self.changes)

    @property
    def companions(self) -> list[str]:
        """The changes that no finding is in: generated files, and edits that the fixes need."""
        own = {finding.path for finding in self.fixed}
        counts = Counter(
            (_kind(change), _helper_folder(change) or change.path)
            for change in self.changes
            if change.generated_for or change.path not in own
        )
        items = [
            f"`{path}`{f' ({count:,} files)' if count > 1 else ''}: {kind}"
            for (kind, path), count in counts.items()
        ]
        rest = len(items) - _MOST_ITEMS
        return [*items[:_MOST_ITEMS], f"and {rest:,} more"] if rest > 1 else items

    @property
    def cautions(self) -> list[str]:
        """Why the unsafe fixes among these may change behaviour."""
        reasons = Counter(f.fix.unsafe_because for f in self.fixed if f.fix)
        return [f"{why} ({counted(count, 'location')})" for why, count in reasons.items() if why]

    @property
    def body(self) -> str:
        """The commit message below its subject."""
        lists = {
            "What it fixes:": [
                "\n".join([_wrapped(text, "* "), *(f"      {line}" for line in example)])
                for text, example in self.reasons
            ],
            "Read these with care, as they may change behaviour:": _items(self.cautions),
            "Other files that this needs:" if self.reasons else "The files:": _items(
                self.companions
            ),
            "To install where it runs on ROCm:": _items(
                map(describe_requirement, self.requirements)
            ),
            "Notes:": _items(notes_of(self.fixed)),
        }
        paragraphs = ("\n".join([heading, *items]) for heading, items in lists.items() if items)
        return "\n\n".join([_wrapped(self.why), *paragraphs]) + "\n"


def _kind(change: FileChange) -> str:
    if is_marking(change):
        return "marks the generated files"
    if change.generated_for is None:
        return "edited to match"
    if change.before is not None:
        return "generated again"
    if change.generated_for is Concern.HELPER and change.path.endswith(f"{HELPER}.py"):
        return "lets the scripts beside it find the helper"
    return "new, generated"


def _helper_folder(change: FileChange) -> str | None:
    above, name, _ = change.path.rpartition(f"{HELPER}/")
    return above + name if name and change.generated_for is Concern.HELPER else None


def describe_requirement(requirement: Requirement) -> str:
    reason = requirement.reason.rstrip(".")
    return f"`{requirement.package}`" + (f": {reason}" if reason else "")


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
        reached = {c.path: c for c in with_attributes(port.project, reached.values())}
        needed = [need for need in plan.requirements if need.package not in named]
        named.update(need.package for need in needed)
        if changes := list(_difference(done, reached)):
            steps.append(Step(concern, changes, own, reasons_for(port.project, own), needed))
        done = reached
    return steps


def _difference(
    done: Mapping[str, FileChange], reached: Mapping[str, FileChange]
) -> Iterator[FileChange]:
    for path, change in sorted(reached.items()):
        if path not in done:
            yield change
        elif done[path].after != change.after:
            yield replace(change, before=done[path].after, edits=())


def _items(texts: Iterable[str]) -> list[str]:
    return [_wrapped(text, "* ") for text in texts]


def _wrapped(text: str, bullet: str = "") -> str:
    """The bullet's indent keeps `git am` from taking a user's text for the start of the patch."""
    text = re.sub(r"#(?=\d)", r"\\x23", text)  # a file named `fixes #1` must close no issue
    unbroken = _CODE_OR_COUNT.sub(lambda span: span[0].replace(" ", "\0"), visible(text))
    return textwrap.fill(
        unbroken,
        _WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    ).replace("\0", " ")
