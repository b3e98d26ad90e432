"""The renames for one project: the built-in table, with what the chosen engine adds to it."""

import re
from collections.abc import Iterable

from rocm_migrate.api import MigrateError, Project, Source
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.catalog.names import API_NAME, CUDA_WORD, table
from rocm_migrate.hipify.engines import external
from rocm_migrate.languages.cpp.files import SOURCES, has_cuda_suffix
from rocm_migrate.languages.cpp.tokens import includes_in

_API_LIKE = re.compile(rb"(?:cu|CU|nv|NV|make_cu|__nv|__NV)\w+")


class Translator:
    """Get it with `project.fact(Translator)`. The hipify engine runs before the rules do.

    The table decides for the names that it knows, because each of its entries was checked
    against real headers and the engines' were not.
    """

    def __init__(self, project: Project) -> None:
        sources = project.glob(*SOURCES)
        is_needed = any(mentions_cuda(path, _code(project, path)) for path in sources)
        engine = external.choose(project.settings.hipify if is_needed else "builtin")
        known = table()
        self.engine, self.warning = engine.name, ""
        try:
            offered = engine.rename(_api_names(project)) if engine.command else {}
        except external.EngineFailure as failure:
            if project.settings.hipify != "auto":
                advice = "Repair its installation, or pass --hipify builtin"
                raise MigrateError(f"{failure}. Nothing was changed. {advice}.") from failure
            offered, self.engine = {}, "builtin"
            self.warning = f"{failure}, so the built-in translator was used."
        offered = {old: new for old, new in offered.items() if _is_hip_name(new)}
        # hipify-torch names hundreds of equivalents that no ROCm has, such as Direct3D 9's.
        trusted = offered if self.engine == "hipify-perl" else {}
        self.unchecked = {old: new for old, new in trusted.items() if old in known.missing}
        """Equivalents that the engine offers and the table's HIP release lacks."""
        added = {old: new for old, new in offered.items() if old not in known.missing}
        self.equivalents = added | known.equivalents
        self.known_names = frozenset(self.equivalents)


def has_api_name(names: Iterable[str]) -> bool:
    return any(map(API_NAME.match, names))


def mentions_cuda(path: str, code: bytes) -> bool:
    if has_cuda_suffix(path) or CUDA_WORD.found_in(code):
        return True
    return any(headers.is_nvidias(include.header.text) for include in includes_in(code))


def _code(project: Project, path: str) -> bytes:
    return Source.code_of(project.read(path) or b"")


def _api_names(project: Project) -> set[str]:
    words = {word for path in project.glob(*SOURCES) for word in project.fact(api_like_words, path)}
    return set(filter(API_NAME.match, words))


def api_like_words(project: Project, path: str) -> set[str]:
    """The words in a file, comments included, that start as the names of NVIDIA's APIs do."""
    code = _code(project, path)
    words = _API_LIKE.findall(code) if has_cuda_suffix(path) or CUDA_WORD.found_in(code) else ()
    return set(map(bytes.decode, set(words)))


def _is_hip_name(name: str) -> bool:
    """The engines also rename to hipDNN, which ROCm dropped, and to PyTorch's own names."""
    return bool(re.match(r"(?i)(?:make_|_+)?(?:hip(?!dnn)|roctx)", name))
