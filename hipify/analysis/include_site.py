"""Where a file includes HIP's headers.

nvcc reads cuda_runtime.h before every .cu file and hipcc reads nothing, so the runtime has to come
before the first line that needs it. An include of NVIDIA's headers usually comes early enough.
"""

import re

from rocm_migrate.api import Edit, Project, paths
from rocm_migrate.hipify.analysis.layouts import Layout, Layouts
from rocm_migrate.hipify.analysis.proposals import proposals
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.catalog.names import VECTOR_TYPES
from rocm_migrate.languages.cpp.tokens import Include
from rocm_migrate.system.caching import cached_property

_BUILT_IN = frozenset(
    "__global__ __device__ __host__ __shared__ __constant__ __managed__ __forceinline__ __align__ "
    "threadIdx blockIdx blockDim gridDim dim3".split()
    + [f"{make}{vector}" for make in ("", "make_") for vector in VECTOR_TYPES]
)
_CODE_LINE = re.compile(r"^[ \t]*[^#\s]", re.MULTILINE)


class IncludeSite:
    """Get it with `include_site(source)`."""

    def __init__(self, source: CudaSource) -> None:
        self._project = source.project
        self._source = source

    @cached_property
    def runs(self) -> list[list[Include]]:
        """The includes to replace, with those on adjacent lines together."""
        source = self._source
        runs: list[list[Include]] = []
        for include in self._includes:
            name = include.header.text
            if not headers.equivalent(name) or source.included_file(include):
                continue
            if source.is_read_by_torch and _torch_renames(include):
                continue
            if runs and runs[-1][-1].directive.end == include.directive.start:
                runs[-1].append(include)
            else:
                runs.append([include])
        return runs

    @cached_property
    def insertion(self) -> int | None:
        """Where to include the runtime, if no replaced include comes early enough."""
        source = self._source
        if source.layout is Layout.TORCH_EXTENSION:
            return None
        needs = self._own_needs + (self._implicit_needs if source.is_cu else [])
        if source.is_cu and source.layout is Layout.HIP:
            needs.append(len(source.code))
        starts = self._present + [run[0].directive.start for run in self.runs]
        unmet = self._first_unmet(needs, starts)
        return None if unmet is None else self.after_includes(unmet)

    def inserted(self, lines: str) -> Edit:
        """These lines at `insertion`, set apart from code that follows."""
        code, offset = self._source.code, self.insertion or 0
        is_open_line = offset > self._source.start and code[offset - 1] not in b"\r\n"
        touches_code = re.match(rb"[ \t]*[^#\s]", code[offset : offset + 200])
        return self._source.insert(offset, "\n" * is_open_line + lines + "\n" * bool(touches_code))

    @cached_property
    def carriers(self) -> frozenset[int]:
        """The starts of the `runs` that must include the runtime, because no earlier line does."""
        met = self._present + ([] if self.insertion is None else [self.insertion])
        starts = {run[0].directive.start for run in self.runs}.difference(met)
        carriers, reach = set(), 0
        for offset in sorted([*met, *starts]):
            if offset in starts and offset >= reach:
                carriers.add(offset)
            reach = max(reach, self._source.branches.reach(offset))
        return frozenset(carriers)

    @cached_property
    def alias_include(self) -> str:
        header = self._project.fact(Layouts).alias_header(self._source.path)
        return paths.relative(header, self._source.folder)

    @cached_property
    def first_need(self) -> int | None:
        """The first location that shows that the file is CUDA code."""
        starts = [run[0].header.start for run in self.runs]
        implicit = self._implicit_needs if self._source.is_cu else []
        return min(starts + self._own_needs + implicit, default=None)

    def after_includes(self, limit: int) -> int:
        """The start of the line after the last opening include that comes before `limit`."""
        cpp, branches = self._source.cpp, self._source.branches
        first_code = _CODE_LINE.search(cpp.masked)
        limit = min(limit, first_code.start() if first_code else limit)
        opening = [line for line in cpp.directives if line.end <= limit]
        ends = [
            line.end
            for line in opening
            if (line.keyword == "include" or line.argument.text == "once" or self._guards(line.end))
            and branches.is_outside_conditions(line.start)
        ]
        if ends:
            return ends[-1]
        start = cpp.line_start(cpp.after(0).start)
        comments = self._source.code[cpp.start : start]
        # A comment that touches the first declaration belongs to it.
        gaps = [gap.end() for gap in re.finditer(rb"\n[ \t]*\r?\n", comments)]
        gaps = [at for gap in gaps if cpp.line_start(at := cpp.start + gap) == at]
        return gaps[-1] if gaps and not cpp.directive_at(start) else start

    def _guards(self, offset: int) -> bool:
        """Whether the `#define` of the include guard ends here."""
        lines = self._source.cpp.directives[:2]
        return [line.keyword[:2] for line in lines] == ["if", "de"] and lines[1].end == offset

    @cached_property
    def _includes(self) -> list[Include]:
        source = self._source
        return [line for line in source.cpp.includes if source.branches.is_live(line.header.start)]

    @cached_property
    def _own_needs(self) -> list[int]:
        """The locations that need an alias or a shim."""
        unsafe_too = self._project.settings.unsafe_fixes
        return [token.start for token in self._source.api_uses] + [
            proposal.finding.span[0]
            for proposal in self._source.fact(proposals, False)
            if proposal.needs_support and (unsafe_too or not proposal.fix.unsafe_because)
        ]

    @cached_property
    def _implicit_needs(self) -> list[int]:
        """The locations that need just the runtime, which a header may leave to its includer."""
        source = self._source
        needs = [token.start for token in source.find_all(_BUILT_IN.union(headers.GUARDS))]
        needs += (opening.start for opening, _ in source.launches)
        for include in self._includes:
            name, header = include.header.text, self._header(include)
            is_known = source.included_file(include) or headers.is_nvidias(name)
            is_unknown = include.quoted and not is_known and not self._is_alias(include)
            if is_unknown or (header and header._needs_its_includer):
                needs.append(include.directive.start)
        return needs

    @cached_property
    def _present(self) -> list[int]:
        """Where the runtime is included without an edit to this file."""
        source = self._source
        if source.layout is Layout.HIP:
            return []
        present = []
        for include in self._includes:
            header = self._header(include)
            is_ported = include.header.text == headers.RUNTIME and not self._own_needs
            provides = header and header._provides and self._shares_aliases(header)
            if provides or is_ported or self._is_alias(include):
                present.append(include.directive.start)
        return present

    @cached_property
    def _brought_in(self) -> list[int]:
        """Where the runtime is included once the file is ported."""
        if self._source.path not in self._project.fact(_targets):
            return self._present
        return [
            *self._present,
            *self.carriers,
            *([] if self.insertion is None else [self.insertion]),
        ]

    @cached_property
    def _provides(self) -> bool:
        is_certain = any(map(self._source.branches.is_unconditional, self._brought_in))
        by_hand = any(include.header.text == headers.RUNTIME for include in self._includes)
        return is_certain and not by_hand and not self._needs_its_includer

    @cached_property
    def _needs_its_includer(self) -> bool:
        if self._source.layout is Layout.HIP:  # a .hip file sets HIP's switches before any header
            return self.first_need is not None or bool(self._implicit_needs)
        return self._first_unmet(self._implicit_needs, self._brought_in) is not None

    def _first_unmet(self, needs: list[int], starts: list[int]) -> int | None:
        """The first need that some HIP build reaches without passing one of `starts`."""
        reach = 0
        for offset, is_need in sorted(
            [*((at, False) for at in starts), *((n, True) for n in needs)]
        ):
            if not is_need:
                reach = max(reach, self._source.branches.reach(offset))
            elif offset >= reach:
                return offset
        return None

    def _header(self, include: Include) -> "IncludeSite | None":
        """None for a header that includes this file back, so that no answer depends on itself."""
        source = self._source
        source.fact(_settle_deepest_first)
        header = source.included_file(include)
        is_circular = header and source.graph.downward.reaches(header.path, source.path)
        return include_site(header) if header and not is_circular else None

    def _shares_aliases(self, other: "IncludeSite") -> bool:
        layouts = self._project.fact(Layouts)
        paths = (self._source.path, other._source.path)
        return len({(layouts.of(path), layouts.alias_header(path)) for path in paths}) == 1

    def _is_alias(self, include: Include) -> bool:
        name = include.header.text
        return "cuda_to_hip" in name and name == self.alias_include


def include_site(source: CudaSource) -> IncludeSite:
    return source.fact(IncludeSite)


def _settle_deepest_first(source: CudaSource) -> None:
    """A header's answers depend on those of its own headers. This keeps the recursion shallow."""
    settled, waiting = source.project.fact(_settled), [(source.path, False)]
    while waiting:
        path, is_ready = waiting.pop()
        if is_ready and path != source.path and (header := source.other(path)):
            site = include_site(header)
            _ = site._provides, site._needs_its_includer
        elif not is_ready and path not in settled:
            settled.add(path)
            waiting += [(path, True), *((name, False) for name in source.graph.included(path))]


def _settled(_: Project) -> set[str]:
    return set()


def _targets(project: Project) -> frozenset[str]:
    return frozenset(project.targets)


def _torch_renames(include: Include) -> bool:
    name = include.header.text
    if name == "nccl.h":  # PyTorch matches it with its angle brackets
        return not include.quoted
    return headers.renamed_by_torch(name) or name.startswith("thrust/")
