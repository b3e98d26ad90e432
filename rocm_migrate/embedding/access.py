"""What a fix needs in order to use `rocm_compat` in one file."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence

from rocm_migrate.embedding.contents import files_for_pytorch, files_providing
from rocm_migrate.embedding.embedding import INSTALLED, HelperCopy, has_files, runtime_of
from rocm_migrate.embedding.file_imports import FileImports, replaceable_names
from rocm_migrate.embedding.import_order import insert_in_order
from rocm_migrate.embedding.placement import HELPER, Placement, own_namesake, placement_of
from rocm_migrate.embedding.reach import finds_helper, is_shipped
from rocm_migrate.embedding.search_path import import_roots
from rocm_migrate.embedding.usage import any_escapes
from rocm_migrate.engine.edits import Edit
from rocm_migrate.engine.findings import Fix, Need
from rocm_migrate.engine.paths import parent, relative
from rocm_migrate.languages.packaging.declarations import PACKAGING_FILES
from rocm_migrate.languages.python import ranks
from rocm_migrate.languages.python.modules import modules_in
from rocm_migrate.languages.python.names import Imported
from rocm_migrate.languages.python.source import PythonCode
from rocm_migrate.languages.python.syntax import first_line
from rocm_migrate.system.caching import cached_property

_IMPORTS = (ast.Import, ast.ImportFrom)
_HAVE_HELPER_NAMES = (["optional"], ["selector"], ["torch_cuda"])  # as in `optional.tensorrt`


class RuntimeAccess:
    def __init__(self, source: PythonCode) -> None:
        self._source = source
        self._import_edits: dict[ast.stmt, Edit] = {}

    @cached_property
    def name(self) -> str:
        """What the helper is called in this file."""
        if self._existing:
            return self._existing[0]
        name = HELPER
        while name.encode() in self._source.code and any(
            not isinstance(node, ast.Attribute) for node in self._source.names.mentions(name)
        ):
            name += "_"
        return name

    def fix(
        self,
        use: ast.AST,
        edits: Sequence[Edit],
        modules: Iterable[str] = ("selector",),
        unsafe_because: str | None = None,
    ) -> Fix:
        """A fix whose edits mention `name`. It brings the import, and the helper's files.

        The modules behind the names that the edits use are inferred, and added to `modules`.
        """
        text = b"".join(edit.text for edit in edits).decode(errors="replace")
        named = ("selector.py" if module == "selector" else module for module in modules)
        needs = self.needs({*named, *self._files_used_in(text)})
        top = self._source.syntax.top_statement_of(use)
        is_imported = self._existing and first_line(top) >= self._existing[1]
        line = None if is_imported else self._import_above(top)
        needs.append(FileImports(self._source.path, line, self._source.fact(replaceable_names)))
        return Fix(edits, needs, unsafe_because or self._placement.unsafe_because)

    def replace_import(
        self,
        statement: ast.Import | ast.ImportFrom,
        lines: Callable[[str], Sequence[str]],
        modules: Iterable[str] = (),
        needs: Iterable[Need] = (),
    ) -> Fix:
        """A fix that replaces an import statement with `lines(dotted name of the helper)`.

        That name may be relative, so each line that uses it must be a `from` import. The
        modules that the lines name are inferred; `modules` adds others.
        """
        source = self._source
        start, end = source.span(statement)
        indent = source.text((source.line_span(statement.lineno)[0], start))
        rest = source.text((end, source.line_span(source.line_at(end))[1])).strip()
        alone = not indent.strip() and not rest.startswith(";")
        parents, unsafe = self._placement.parents, self._placement.unsafe_because
        if len(parents) > 1 and not alone:
            parents, unsafe = parents[:1], "it would stop this file running as a script"
        forms = [lines(_dotted(package)) for package in parents]
        above = {source.text(s) for s in source.tree.body if s.lineno < statement.lineno}
        preamble = [line for line in self._preamble if line not in above]
        text = ("\n" + indent if alone else "; ").join(preamble + self._either(forms))
        imported = modules_in("\n".join(lines(HELPER)).encode())
        used = (
            word
            for name in imported
            if name.startswith(f"{HELPER}.")
            for word in name.split(".")[1:2]
        )
        modules = {*modules, *_files_behind(used)}
        return Fix([source.edit(statement, text)], [*self.needs(modules), *needs], unsafe)

    def needs(self, modules: Iterable[str]) -> list[Need]:
        """Only the helper's files, for a fix that brings its own import."""
        if installed := INSTALLED.get(runtime_of(self._source.project)):
            return [installed[0]]
        return [HelperCopy(self._placement.home, frozenset(modules), self._placement.loaders)]

    def missing(self, target: str) -> Fix | None:
        """A fix that adds the files behind a dotted name in the helper, if the copy lacks any."""
        project, home = self._source.project, self._placement.home
        if not home or target.startswith("rocm_migrate.") or self._is_namesake(target):
            return None
        words = target.rpartition(HELPER)[2].split(".")[1:]
        modules = _files_behind(words[:2] if words[:1] in _HAVE_HELPER_NAMES else words[:1])
        if not words and self._escapes(target):
            modules = set(files_for_pytorch())
        copies = [parent(path) for path in project.glob(f"{HELPER}/__init__.py")]
        homes = [home] if home in copies else copies
        if not modules or any(project.fact(has_files, h, frozenset(modules)) for h in homes):
            return None
        return Fix(needs=self.needs(modules), unsafe_because=self._placement.unsafe_because)

    def _escapes(self, target: str) -> bool:
        """Whether the file gives the helper itself to `getattr`, or to other code."""
        source = self._source
        aliases = [item.name for item in source.names.imports if item.target == target]
        nodes = (node for alias in aliases for node in source.names.mentions(alias))
        return any_escapes(source.project, [(source, n) for n in nodes if isinstance(n, ast.Name)])

    def repair(self, item: Imported) -> Fix | None:
        """A fix for an import of the helper that no longer finds it, as after a move."""
        source, placement = self._source, self._placement
        name = item.module if isinstance(item.statement, ast.Import) else item.target
        before, found, after = name.partition(HELPER)
        package = before if not before.strip(".") else before.removesuffix(".")
        is_ours = found and after[:1] in ("", ".") and before[-1:] in ("", ".")
        if not is_ours or not placement.home or package == "rocm_migrate":
            return None
        if self._is_namesake(name) or self._is_setup_script:
            return None
        is_fallback = isinstance(source.parent(item.statement), ast.ExceptHandler)
        if finds_helper(source, package, placement) or (
            is_fallback and "" not in placement.parents
        ):
            return None
        modules = self._files_used_in(source.text((0, len(source.code))))
        modules |= _files_behind(after.split(".")[1:2])
        if not package and not (is_shipped(source) and "" not in placement.parents):
            copy = HelperCopy(placement.home, frozenset(modules), import_roots(source))
            return Fix(needs=[copy], unsafe_because=placement.unsafe_because)
        if len(item.statement.names) > 1 and not after:
            return None
        return self._import_again(item, after, modules)

    def _import_again(self, item: Imported, inner: str, modules: set[str]) -> Fix:
        """`inner` is what follows the helper's name in the import."""
        source, statement = self._source, item.statement
        names = ", ".join(map(ast.unparse, statement.names))

        def lines(helper: str) -> list[str]:
            if inner and isinstance(statement, ast.ImportFrom):
                return [f"from {helper}{inner.rpartition('.')[0]} import {names}"]
            package = helper.removesuffix(HELPER)
            package = package if not package.strip(".") else package.removesuffix(".")
            return [f"from {package} " * bool(package) + f"import {names}"]

        if isinstance(source.parent(statement), ast.Try):  # its fallback is repaired by itself
            edit = source.edit(statement, lines(_dotted(self._placement.parents[0]))[0])
            return Fix([edit], self.needs(modules), self._placement.unsafe_because)
        return self.replace_import(statement, lines, modules)

    def _files_used_in(self, text: str) -> set[str]:
        used = re.findall(rf"\b{re.escape(self.name)}\.(\w+)", text)
        return _files_behind(used)

    @cached_property
    def _placement(self) -> Placement:
        project = self._source.project
        if installed := INSTALLED.get(runtime_of(project)):
            requirement, package = installed
            reason = None
            if self._is_setup_script:
                reason = f"pip builds without {requirement.package}, unless [build-system] lists it"
            elif not package and (namesake := project.fact(own_namesake)):
                reason = f"{namesake} has the helper's name; rename it, or pass --runtime package"
            return Placement("", (package,), (), reason)
        placement = placement_of(self._source)
        if self._is_setup_script:
            return placement._replace(parents=("",), loaders=())
        return placement

    @property
    def _is_setup_script(self) -> bool:
        return self._source.name == "setup.py" and bool(
            PACKAGING_FILES["setup.py"].search(self._source.code)
        )

    @cached_property
    def _preamble(self) -> list[str]:
        """pip runs `setup.py` before the project is installed, with no folder of it on the path."""
        if not self._is_setup_script or not self._placement.home:
            return []
        folder = relative(parent(self._placement.home), self._source.folder)
        here = "os.path.dirname(os.path.abspath(__file__))"
        return ["import os", "import sys", f'sys.path.append(os.path.join({here}, "{folder}"))']

    @cached_property
    def _existing(self) -> tuple[str, int] | None:
        """The name and line of a module-level import of the helper."""
        source = self._source
        for item in source.names.imports:
            if item.target.rpartition(".")[2] == HELPER and not self._is_namesake(item.target):
                top = source.syntax.top_statement_of(item.statement)
                if top is item.statement or isinstance(top, ast.Try):
                    return item.name, first_line(top)
        return None

    def _is_namesake(self, target: str) -> bool:
        is_installed = target.startswith("rocm_migrate.")
        return not is_installed and self._source.project.fact(own_namesake) is not None

    def _either(self, forms: Sequence[Sequence[str]]) -> list[str]:
        if len(forms) == 1:
            return list(forms[0])
        first, second = (textwrap.indent("\n".join(form), self._indent) for form in forms)
        return f"try:\n{first}\nexcept ImportError:  # run outside its package\n{second}".split(
            "\n"
        )

    @cached_property
    def _indent(self) -> str:
        source = self._source
        inner = next(
            (s for s in source.syntax.statements if source.parent(s) is not source.tree), None
        )
        return (inner and source.indent_at(source.line_span(first_line(inner))[0])) or "    "

    @cached_property
    def _import_text(self) -> str:
        alias = "" if self.name == HELPER else f" as {self.name}"
        forms = [
            [(f"from {package} " if package else "") + f"import {HELPER}{alias}"]
            for package in self._placement.parents
        ]
        return "\n".join(self._preamble + self._either(forms))

    @cached_property
    def _import_runs(self) -> list[tuple[list[ast.Import | ast.ImportFrom], int]]:
        """Each run of top-level imports, with a rank: the helper's import joins the highest.

        Importing the helper loads nothing else, so any line before its first use is correct,
        except that an edit of `sys.path` may be what exposes its package.
        """
        source = self._source
        package = self._placement.parents[0]
        body = source.tree.body
        runs, run = [], []
        rank = 0
        for statement, following in zip(body, [*body[1:], None], strict=True):
            if not isinstance(statement, _IMPORTS):
                continue
            run.append(statement)
            words = set(source.text(statement).replace(".", " ").replace(",", " ").split())
            rank = max(rank, 2 if package in words else 1 if "torch" in words else 0)
            if not isinstance(following, _IMPORTS):
                if following is None or first_line(following) > (statement.end_lineno or 0):
                    runs.append((run, rank))
                run, rank = [], 0
        return runs

    def _import_among(self, run: list[ast.Import | ast.ImportFrom]) -> Edit:
        source, text = self._source, self._import_text
        may_sort = "\n" not in text and not source.name.endswith(".ipynb")
        if may_sort and (edit := insert_in_order(source, run, self._placement.parents[0], text)):
            return edit
        return source.insert(
            source.line_span(run[-1].end_lineno or 0)[1], f"\n{text}", ranks.LINE_BELOW
        )

    def _import_above(self, use: ast.stmt) -> Edit:
        source = self._source
        runs = [(run, rank) for run, rank in self._import_runs if run[-1].lineno < first_line(use)]
        if runs:
            run = max(runs, key=lambda ranked: ranked[1])[0]
            if run[0] not in self._import_edits:
                self._import_edits[run[0]] = self._import_among(run)
            return self._import_edits[run[0]]
        statement = use if source.name.endswith(".ipynb") else self._first_code
        start = source.span(statement)[0]
        line_start = source.line_span(first_line(statement))[0]
        if first_line(statement) == statement.lineno and start > line_start:  # after a semicolon
            text = self._import_text
            text = f"\n{text}\n" if "\n" in text else f"{text}; "
            return source.insert(start, text, ranks.FIRST_IMPORT)
        is_definition = isinstance(statement, ast.FunctionDef | ast.ClassDef)
        gap = "\n\n\n" if is_definition else "\n" if isinstance(statement, _IMPORTS) else "\n\n"
        return source.insert(line_start, self._import_text + gap, ranks.FIRST_IMPORT)

    @cached_property
    def _first_code(self) -> ast.stmt:
        body = self._source.tree.body
        has_docstring = ast.get_docstring(self._source.tree, clean=False) is not None
        return next(s for s in body[has_docstring:] if getattr(s, "module", "") != "__future__")


def _files_behind(names: Iterable[str]) -> set[str]:
    return {file for name in names for file in files_providing(name)}


def _dotted(package: str) -> str:
    return package + HELPER if package.endswith(".") or not package else f"{package}.{HELPER}"
