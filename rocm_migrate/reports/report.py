"""What every format says about a project, and how projects are ranked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rocm_migrate.engine.analysis import Analysis
from rocm_migrate.engine.findings import Finding
from rocm_migrate.reports.excerpts import Excerpts
from rocm_migrate.reports.parts import Part, parts_of
from rocm_migrate.reports.sections import Section
from rocm_migrate.settings import Settings
from rocm_migrate.system import git
from rocm_migrate.system.caching import cached_property
from rocm_migrate.system.wording import counted

_FAILING = {
    "blocking": (Section.BLOCKERS,),
    "manual": (Section.BLOCKERS, Section.ADVICE),
    "mechanical": (Section.BLOCKERS, Section.ADVICE, Section.FIXES),
}
_STANDINGS = ("blocked", "not fully analysed", "ready after apply", "ready")
_RANKED_SECTIONS = (Section.BLOCKERS, Section.FIXES, Section.WORKS)
RANKING_HEADER = (
    "#",
    "Project",
    "Verdict",
    "Blockers",
    "Fixable",
    "Works",
    "Score",
    "Not analysed",
)
RANKING_NUMBERS = (0, 3, 4, 5, 6, 7)


@dataclass(frozen=True)
class Report:
    name: str
    analysis: Analysis
    url: str | None = None
    # What was typed, for the commands that a report suggests.
    paths: Sequence[str] = ()
    flags: Sequence[str] = ()

    @cached_property
    def excerpts(self) -> Excerpts:
        return Excerpts(self.analysis.project)

    @cached_property
    def commit(self) -> str | None:
        root = self.analysis.project.root
        if not (root / ".git").exists():
            return None
        answer = git.ask(root, "rev-parse", "--verify", "--quiet", "HEAD")
        return answer[0].strip() if answer else None

    @property
    def verdict(self) -> str:
        """For people. Only `blocked` is certain where something was not analysed."""
        words = "unknown" if self.is_unknown else self.analysis.verdict.replace("-", " ")
        return f"{words} (not fully analysed)" if self.tone == "incomplete" else words

    @property
    def tone(self) -> str:
        """The key that selects the verdict's colour."""
        verdict = self.analysis.verdict
        return "incomplete" if self.analysis.gaps and verdict != "blocked" else verdict

    @property
    def is_unknown(self) -> bool:
        """Whether nothing was found, though some files could not be analysed."""
        return bool(self.analysis.gaps) and not self.analysis.findings

    @property
    def score(self) -> str:
        return "?" if self.is_unknown else str(self.analysis.score)

    def count(self, section: Section) -> int:
        return len(self.findings(section))

    def findings(self, section: Section) -> list[Finding]:
        return self._sections[section]

    @cached_property
    def _sections(self) -> dict[Section, list[Finding]]:
        sections: dict[Section, list[Finding]] = {section: [] for section in Section}
        for finding in self.analysis.findings:
            sections[Section.of(finding)].append(finding)
        return sections

    @cached_property
    def parts(self) -> list[Part]:
        return parts_of(self.analysis)

    @property
    def parts_title(self) -> str:
        tally = ", ".join(
            f"{len(parts):,} {name}" for name, parts in self.parts_by_standing.items()
        )
        return f"Programs and packages ({tally})"

    @property
    def parts_by_standing(self) -> dict[str, list[Part]]:
        groups = {name: [p for p in self.parts if p.standing == name] for name in _STANDINGS}
        return {name: parts for name, parts in groups.items() if parts}

    @property
    def headline(self) -> str:
        """The verdict in words, with backticks around code."""
        advice = self.count(Section.ADVICE)
        return self._main_fact + (f" {does_not_block(advice)}" if advice else "")

    @property
    def _main_fact(self) -> str:
        blockers, mechanical = self.count(Section.BLOCKERS), self.count(Section.FIXES)
        if blockers:
            more = f" `rocm-migrate apply` fixes {mechanical:,} more." if mechanical else ""
            return need_manual_work(blockers) + more
        if mechanical:
            fail = counted(mechanical, "location fails", "locations fail")
            them = "it" if mechanical == 1 else "them all"
            return f"{fail} on ROCm, and `rocm-migrate apply` fixes {them}."
        if self.analysis.findings:
            return "Nothing that was found stops it from running on ROCm."
        if self.is_unknown:
            return "No GPU-specific code was found in the files that could be analysed."
        if self.analysis.files_scanned:
            return "No GPU-specific code was found."
        return "No file that a rule reads was found."

    @property
    def score_basis(self) -> str:
        files = counted(self.analysis.files_scanned, "file")
        if not self.analysis.findings:
            return f"{files} scanned."
        locations = counted(len(self.analysis.findings), "GPU-specific location")
        return f"{self.count(Section.WORKS):,} of {locations} work as written, in {files} scanned."

    @property
    def caveats(self) -> list[str]:
        """What a reader must know in order to judge the verdict."""
        notes = [has_own_port(self.analysis)] if self.analysis.own_port else []
        if self.analysis.gaps:
            notes.append(may_contain_blockers(len(self.analysis.gaps)))
        for words, names in narrowings(self.analysis.project.settings).items():
            notes.append(f"{words}: {', '.join(f'`{name}`' for name in names)}.")
        return notes

    @property
    def portability_note(self) -> str | None:
        """What `apply` does to code that works already."""
        works = self.findings(Section.WORKS)
        fixes = sum(1 for finding in works if finding.fix and not finding.fix.unsafe_because)
        if not fixes or self.analysis.project.settings.profile == "minimal":
            return None
        return (
            f"`rocm-migrate apply` rewrites {counted(fixes, 'working location')} for portability; "
            "`--profile minimal` leaves working code alone."
        )

    def reaches(self, threshold: str | None) -> bool:
        """Whether `--fail-on` with this value is met."""
        return any(map(self.count, _FAILING[threshold])) if threshold else False


class Failure(NamedTuple):
    """One of several projects, which could not be scanned."""

    name: str
    reason: str


@dataclass(frozen=True)
class Survey:
    """The results of one run of `scan`."""

    reports: Sequence[Report]
    failures: Sequence[Failure] = ()

    @property
    def only(self) -> Report | None:
        return self.reports[0] if len(self.reports) == 1 and not self.failures else None

    @cached_property
    def ranked(self) -> list[Report]:
        return sorted(self.reports, key=_work_left)

    @property
    def title(self) -> str:
        return counted(len(self.reports) + len(self.failures), "project")

    @property
    def tally(self) -> str:
        verdicts = [report.verdict for report in self.ranked]
        parts = [f"{verdicts.count(verdict):,} {verdict}" for verdict in dict.fromkeys(verdicts)]
        parts += [f"{len(self.failures):,} not scanned"] if self.failures else []
        return ", ".join(parts)

    @property
    def headline(self) -> str:
        return f"{self.title}: {self.tally}"

    def ranking(self) -> list[list[str]]:
        """The rows under RANKING_HEADER."""
        rows = []
        for rank, report in enumerate(self.ranked, 1):
            counts = (f"{report.count(section):,}" for section in _RANKED_SECTIONS)
            gaps = f"{len(report.analysis.gaps):,}"
            rows.append([str(rank), report.name, report.verdict, *counts, report.score, gaps])
        return rows


def _work_left(report: Report) -> tuple[bool, int, int, int, str]:
    blockers, fixes, _ = map(report.count, _RANKED_SECTIONS)
    return report.is_unknown, blockers, fixes, len(report.analysis.gaps), report.name


def need_manual_work(locations: int) -> str:
    return f"{counted(locations, 'location needs', 'locations need')} manual work."


def does_not_block(locations: int) -> str:
    return f"{counted(locations, 'manual finding does', 'manual findings do')} not block the port."


def has_own_port(analysis: Analysis) -> str:
    first = analysis.own_port[0]
    return (
        f"The project has its own ROCm port (see `{first.path}:{first.line}`). Code that this port "
        "covers is left to it."
    )


def may_contain_blockers(paths: int) -> str:
    return f"{counted(paths, 'path was', 'paths were')} not analysed, and may contain blockers."


def narrowings(settings: Settings) -> dict[str, list[str]]:
    """The rules and files that the settings leave out, with a description of each list."""
    limits = {
        "Only these rules ran": settings.select,
        "These rules did not run": settings.ignore,
        "These files were excluded": settings.exclude,
    }
    return {words: list(dict.fromkeys(names)) for words, names in limits.items() if names}


def location(finding: Finding) -> str:
    cell = f" (cell {finding.cell})" if finding.cell else ""
    return f"{finding.path}:{finding.line}:{finding.column}{cell}"
