"""The project's copy of `rocm_compat` comes from another release of rocm-migrate.

The copy goes on working, and the fix brings it up to date. A file that a person has edited is never
overwritten: keep the edit elsewhere, put the generated file back from git, and run `apply` again.
"""

from collections.abc import Iterator

from rocm_migrate.api import (
    Concern,
    Finding,
    Fix,
    HelperCopy,
    Source,
    Twin,
    file_rule,
    helper_sources,
    twin_state,
)

_FOLDER = "rocm_compat/"


@file_rule(f"{_FOLDER}*.py", concern=Concern.HELPER, sees_generated=True)
def outdated_helper(source: Source) -> Iterator[Finding]:
    above, _, file = source.path.rpartition(_FOLDER)
    current = helper_sources().get(file)
    state = current is not None and twin_state(source.project, source.path, current)
    message = "This file of rocm_compat comes from another release of rocm-migrate"
    if state is Twin.STALE:
        copy = HelperCopy(above + _FOLDER.rstrip("/"), frozenset())
        yield source.works(source.line_span(1), f"{message}.", Fix(needs=[copy]))
    elif state is Twin.EDITED:
        cure = "Keep the edit elsewhere, put the generated file back, and run again."
        yield source.manual(source.line_span(1), f"{message}, and has been edited. {cure}")
