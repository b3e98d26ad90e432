"""`rocm-migrate: ignore` comments."""

import re
from collections.abc import Iterable

from rocm_migrate.engine.findings import Finding
from rocm_migrate.engine.rules import Rule
from rocm_migrate.engine.source import Source, line_starts

_IGNORE = re.compile(
    rb"(?:#|//|/\*)[^\r\n]{0,200}?rocm-migrate: *ignore(?![\w-])(?: *\[([^]\r\n]*)\])?"
)
_REST_OF_JSON_LINE = re.compile(rb"^(?:[^\\]|\\[^n])*")


def unsilenced(findings: Iterable[Finding], rule: Rule, source: Source) -> Iterable[Finding]:
    """Drops each finding with such a comment on its first or last line, or where its fix starts."""
    findings = list(findings)
    if not findings or not source.fact(_may_have_comments):
        return findings
    data = source.code if source.encoding.startswith("utf-16") else source.data
    starts = [*line_starts(data), len(data)]

    def is_silenced(finding: Finding, line: int) -> bool:
        if line >= len(starts):
            return False
        text = data[starts[line - 1] : starts[line]]
        if finding.cell:  # one line of JSON may contain many lines of code
            rest = text.decode(errors="replace")[
                finding.column - 1 if line == finding.line else 0 :
            ]
            text = _REST_OF_JSON_LINE.findall(rest.encode())[0]
        comment = _IGNORE.search(text)
        if not comment:
            return False
        names = (comment[1] or b"").decode("utf-8", "replace").replace(",", " ").split()
        return not names or rule.name in names or rule.group in names

    def lines_of(finding: Finding) -> Iterable[int]:
        yield from (finding.line, finding.end_line)
        edits = finding.fix.edits if finding.fix else ()
        for line in range(finding.line + 1, min(finding.end_line, len(starts) - 1)):
            if edits and starts[line - 1] <= edits[0].start < starts[line]:
                yield line

    return [f for f in findings if not any(is_silenced(f, line) for line in lines_of(f))]


def _may_have_comments(source: Source) -> bool:
    return b"rocm-migrate:" in source.code
