"""The headings under which reports list findings."""

from enum import Enum

from rocm_migrate.engine.findings import Category, Finding


class Section(Enum):
    """Worst first. The values are the class names of the HTML report."""

    BLOCKERS = "manual"
    FIXES = "mechanical"
    ADVICE = "advice"
    WORKS = "works"

    @classmethod
    def of(cls, finding: Finding) -> "Section":
        if finding.category is Category.MANUAL and not finding.blocking:
            return cls.ADVICE
        return cls(finding.category.value)

    @property
    def title(self) -> str:
        return _TITLES[self]


_TITLES = {
    Section.BLOCKERS: "Blockers",
    Section.FIXES: "Automatic fixes",
    Section.ADVICE: "Manual work that does not block",
    Section.WORKS: "Works as it is",
}
