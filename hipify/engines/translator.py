"""The renames for one project: the built-in table, with what the chosen engine adds to it."""

import re
from collections.abc import Iterable

from rocm_migrate.api import MigrateError, Project, Source
from rocm_migrate.hipify.analysis.includes import SOURCES
from rocm_migrate.hipify.catalog.names import API_NAME, table
from rocm_migrate.hipify.engines import external

_CANDIDATE = re.compile(rb"(?:cu|CU|nv|NV|make_cu|__nv|__NV)\w+")


class Translator:
    """Get it with `project.fact(Translator)`; that runs the engine.

    The table has the last word on the names that it knows, because each of its twins was checked
    against real headers and the engines' were not.
    """

    def __init__(self, project: Project) -> None:
        engine = external.choose(project.settings.hipify)
        known = table()
        self.engine, self.warning = engine.name, ""
        try:
            offered = engine.rename(_api_names(project)) if engine.command else {}
        except external.EngineFailure as failure:
            if project.settings.hipify != "auto":
                cure = "Mend its installation, or pass --hipify builtin"
                raise MigrateError(f"{failure}. Nothing was changed. {cure}.") from failure
            offered, self.engine = {}, "builtin"
            self.warning = f"{failure}, so the built-in translator stood in."
        offered = {old: new for old, new in offered.items() if _is_hip_name(new)}
        # hipify-torch names hundreds of twins that no ROCm has, such as Direct3D 9's.
        trusted = offered if self.engine == "hipify-perl" else {}
        self.unchecked = {old: new for old, new in trusted.items() if old in known.without_twin}
        """Twins that the engine offers and the table's HIP release lacks."""
        added = {old: new for old, new in offered.items() if old not in known.without_twin}
        self.twins = added | known.twins


def has_api_name(names: Iterable[str]) -> bool:
    return any(map(API_NAME.match, names))


def _api_names(project: Project) -> set[str]:
    words: set[bytes] = set()
    for path in project.glob(*SOURCES):
        words.update(_CANDIDATE.findall(Source.code_of(project.read(path) or b"")))
    return set(filter(API_NAME.match, map(bytes.decode, words)))


def _is_hip_name(name: str) -> bool:
    """The engines also rename to hipDNN, which ROCm dropped, and to PyTorch's own names."""
    return bool(re.match(r"(?i)(?:make_|_+)?(?:hip(?!dnn)|roctx)", name))
