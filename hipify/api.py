"""What a rule about C, C++ or CUDA needs beside `rocm_migrate.api`.

`docs/writing-rules.md` is the guide.
"""

from collections.abc import Callable, Iterable, Iterator

from rocm_migrate.api import Concern, Finding, Rule, Trigger, Words, name_of
from rocm_migrate.hipify.analysis.layouts import Layout
from rocm_migrate.hipify.analysis.own_code import standing
from rocm_migrate.hipify.analysis.proposals import KernelRule, proposed
from rocm_migrate.hipify.analysis.python_kernels import files_read_at_run_time
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.build.optional_code import is_optional
from rocm_migrate.hipify.catalog.shim import Alias, Readers, Shim
from rocm_migrate.hipify.engines.translator import Translator
from rocm_migrate.hipify.output.delivery import deliver
from rocm_migrate.hipify.output.own_port_hints import in_own_port
from rocm_migrate.hipify.shims import SHIMS
from rocm_migrate.languages.cpp.files import SOURCES
from rocm_migrate.languages.cpp.functions import Function
from rocm_migrate.languages.cpp.tokens import Call, Token
from rocm_migrate.languages.cpp.tree import Declaration

__all__ = [
    "SHIMS",
    "Alias",
    "Call",
    "CudaSource",
    "Declaration",
    "Function",
    "Layout",
    "Readers",
    "Shim",
    "Token",
    "kernel_rule",
]


def kernel_rule(
    *, trigger: Words = (), narrow: str | None = None
) -> Callable[[Callable[[CudaSource], Iterable[Finding]]], Rule]:
    """Make a rule that is called once for each C, C++ or CUDA file that contains `trigger`.

    Its fixes edit the file as it is written, and may need a `Shim` or an `Alias`. The file's layout
    decides where they go: into the file, the alias header or a `.hip` file.
    """

    def declare(propose: Callable[[CudaSource], Iterable[Finding]]) -> Rule:
        def check(source: CudaSource) -> Iterator[Finding]:
            if not source.fact(_is_ported_here):
                if not _is_read_at_run_time(source):  # kernel-file runs the rules on those
                    yield from in_own_port(source, rule.name, lambda: source.fact(proposed, rule))
                return
            for proposal in source.fact(proposed, rule):
                for finding in deliver(source, rule.name, proposal):
                    is_spared = finding.blocking and is_optional(source, finding.span[0])
                    yield _optional(finding) if is_spared else finding

        rule = KernelRule(
            name=name_of(propose),
            module=propose.__module__,
            files=SOURCES,
            trigger=Trigger.of(trigger, narrow),
            model=CudaSource,
            check=check,
            own_concern=Concern.KERNELS,
            prepared=(Translator,),
            propose=propose,
        )
        return rule

    return declare


def _is_read_at_run_time(source: CudaSource) -> bool:
    return source.path in source.project.fact(files_read_at_run_time)


def _is_ported_here(source: CudaSource) -> bool:
    return not _is_read_at_run_time(source) and not standing(source)


def _optional(finding: Finding) -> Finding:
    message = f"{finding.message} A default build on Linux leaves this code out."
    return finding._replace(message=message, blocking=False)
