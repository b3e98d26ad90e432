"""Runs the rules on one file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from rocm_migrate.engine.findings import Category, Finding, Skipped
from rocm_migrate.engine.generated import is_generated
from rocm_migrate.engine.paths import matches_globs
from rocm_migrate.engine.project import Project, size_limit
from rocm_migrate.engine.routing import Router
from rocm_migrate.engine.rules import Rule, blaming
from rocm_migrate.engine.source import Source
from rocm_migrate.engine.suppression import unsilenced
from rocm_migrate.errors import UnreadableSource

_CONFLICT = re.compile(rb"^<{7} .*?^={7}\r?$.*?^>{7} ", re.MULTILINE | re.DOTALL)
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_OTHER_SUFFIXES = (
    "pyx pxd pxi rs go jl lua m mm f for f90 f95 f03 f08 cuf java kt scala cs r js cjs mjs ts zig "
    "nim hs ml swift mojo rb ex dart bzl bazel ptx gradle meson vcxproj csproj props pro pri gn "
    "gyp nix am ac j2 jinja tmpl cu.in cuh.in py.in txx icc ixx cppm impl cuinl cuhpp cuda"
)
_OTHER_BUILDS = ("meson.build", "build", "sconstruct", "sconscript", "wscript")
_OTHER_CODE = (*_OTHER_BUILDS, *(f"*.{suffix}" for suffix in _OTHER_SUFFIXES.split()))
_MENTIONS_CUDA = re.compile(
    rb"(?<![A-Za-z])(?:cuda|nvcc|cudnn|cublas|tensorrt|CUDA[._]\w|Cuda[A-Z]|(?:using|import) CUDA)"
    rb"|__global__|__device__|\.target sm_"
)
_COMPILED_FOR_NVIDIA = ("*.cubin", "*.fatbin")


class FileResult(NamedTuple):
    path: str
    scanned: bool = False
    findings: Sequence[Finding] = ()
    skipped: Skipped | None = None
    data: bytes | None = None  # what the findings were made on


class Inspector:
    def __init__(self, project: Project, rules: Sequence[Rule]) -> None:
        self._project = project
        self._router = Router(project, rules)

    def inspect(self, path: str) -> FileResult:
        try:
            return self._inspect(path)
        except UnreadableSource as error:
            return FileResult(path, skipped=Skipped(path, str(error)))

    def _inspect(self, path: str) -> FileResult:
        by_model = self._router.route(path + self._project.suffix_by_shebang(path))
        whole = [model for model in by_model if model.head_bytes is None]
        if not whole:
            self._check_other_code(path)
        if not by_model:
            return FileResult(path)
        if whole:
            data = self._project.whole(path, min(size_limit(path, m.max_bytes) for m in whole))
            if data.startswith(_LFS_POINTER):
                raise UnreadableSource("a Git LFS pointer; run `git lfs pull` to get the file")
        else:
            data = self._project.load(path, head=max(m.head_bytes or 0 for m in by_model))

        generated = is_generated(data)
        findings: list[Finding] = []
        for model, rule_set in by_model.items():
            read = data[: model.head_bytes]
            if model.is_shared:  # the rules of other files may have asked about it already
                rules = rule_set.triggered_in(self._project.open(path, model, read))
            else:
                rules = rule_set.triggered_by(model.code_of(read))
            if rules := [rule for rule in rules if rule.sees_generated or not generated]:
                findings += self._run(model, rules, path, read)
        findings.sort(key=lambda finding: (finding.line, finding.column, finding.rule))
        return FileResult(path, bool(whole), findings, data=data if findings and whole else None)

    def _run(self, model: type[Source], rules: list[Rule], path: str, data: bytes) -> list[Finding]:
        if b"<<<<<<< " in data and _CONFLICT.search(data):
            raise UnreadableSource("has merge conflict markers; resolve the conflict")
        with blaming(rules[0]):
            source = self._project.open(path, model, data)
        findings: list[Finding] = []
        for rule in rules:
            try:
                for finding in unsilenced(rule.check(source), rule, source):
                    findings.append(_completed(finding, rule, model))
            except Exception:
                with blaming(rule):  # only now, as the block would cost more than most rules
                    raise
        if not model.is_shared:
            source.forget()
        return findings

    def _check_other_code(self, path: str) -> None:
        if matches_globs(path, _COMPILED_FOR_NVIDIA):
            raise UnreadableSource("is compiled for NVIDIA GPUs; build its source with hipcc")
        if matches_globs(path, _OTHER_CODE):
            text = self._project.load(path, head=Source.max_bytes)
            if b"\0" not in text and _MENTIONS_CUDA.search(text):
                raise UnreadableSource("mentions CUDA, and no rule reads this kind of file")


def _completed(finding: Finding, rule: Rule, model: type[Source]) -> Finding:
    blocking = finding.blocking and finding.category is Category.MANUAL
    return finding._replace(rule=rule.name, concern=rule.concern, model=model, blocking=blocking)
