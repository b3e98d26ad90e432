"""A verdict for each program or package of a repository that contains several."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rocm_migrate.engine.analysis import Analysis, verdict_of
from rocm_migrate.engine.findings import Finding
from rocm_migrate.engine.paths import folders_above
from rocm_migrate.reports.folding import grouped
from rocm_migrate.reports.part_files import PartFiles
from rocm_migrate.system.wording import counted

_MOST_CAUSES = 3


class Cause(NamedTuple):
    """The blockers of one rule."""

    first: Finding
    locations: int


class Part(NamedTuple):
    path: str  # its folder, or "." for the root
    verdict: str
    causes: Sequence[Cause]
    is_fully_analysed: bool

    @property
    def tone(self) -> str:
        return self.verdict if self.verdict == "blocked" or self.is_fully_analysed else "incomplete"

    @property
    def standing(self) -> str:
        """For people. A part with a file that was not analysed is never called ready."""
        return "not fully analysed" if self.tone == "incomplete" else self.tone.replace("-", " ")

    @property
    def blocked_by(self) -> str:
        """In words, with backticks around code."""
        if not self.causes:
            return ""
        rules = [
            f"`{first.rule}` ({locations:,})" for first, locations in self.causes[:_MOST_CAUSES]
        ]
        if rest := self.causes[_MOST_CAUSES:]:
            rules.append(counted(len(rest), "other rule"))
        first = self.causes[0].first
        return f"{', '.join(rules)}; see `{first.path}:{first.line}`"


def parts_of(analysis: Analysis) -> list[Part]:
    """The parts that contain or use GPU code, if there are two or more."""
    files = PartFiles(analysis.project)
    if len(files.folders) < 2 or not (analysis.findings or analysis.gaps):
        return []
    parts = list(_parts(analysis, files))
    return parts if len(parts) > 1 else []


def _parts(analysis: Analysis, files: PartFiles) -> Iterator[Part]:
    by_file = defaultdict(list)
    for finding in analysis.findings:
        by_file[finding.path].append(finding)
    gaps = {gap.path for gap in analysis.gaps}
    with_gaps = set(map(files.part_of, gaps))
    scanned = with_gaps.union(map(files.part_of, analysis.project.targets))
    for folder in sorted(scanned):
        used = files.used_by(folder)
        findings = [finding for path in sorted(by_file.keys() & used) for finding in by_file[path]]
        has_gap = folder in with_gaps or any(
            path in gaps or any(f"{above}/" in gaps for above in folders_above(path))
            for path in (used if gaps else ())
        )
        if findings or has_gap:
            blockers = grouped((f for f in findings if f.blocking), lambda finding: finding.rule)
            causes = [Cause(alike[0], len(alike)) for alike in blockers.values()]
            yield Part(folder or ".", verdict_of(findings), causes, not has_gap)
