"""What the names in a module stand for."""

from __future__ import annotations

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rocm_migrate.languages.python.syntax import FUNCTIONS, Syntax
from rocm_migrate.system.caching import cached_property

MASKED_ASYNC = "asyn_"  # what `async` is called in the tree, where old code uses it as a name
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Variable(NamedTuple):
    """A variable in its scope, or an attribute such as `self.device` anywhere in the file."""

    name: str
    scope: ast.AST | None


class Imported(NamedTuple):
    name: str  # what it binds
    target: str  # the dotted name that this stands for; a relative one starts with dots
    module: str  # what it loads: `import a.b` binds a, and loads a.b
    statement: ast.Import | ast.ImportFrom


def imported_by(statement: ast.Import | ast.ImportFrom) -> Iterator[Imported]:
    for alias in statement.names:
        if isinstance(statement, ast.Import):
            target = alias.name if alias.asname else alias.name.partition(".")[0]
            yield Imported(alias.asname or target, target, alias.name, statement)
        else:
            module = "." * statement.level + (statement.module or "")
            target = f"{module}.{alias.name}" if statement.module else module + alias.name
            yield Imported(alias.asname or alias.name, target, module, statement)


def dotted_name(node: ast.AST) -> str | None:
    """`a.b.c` as it is written, or None for any other kind of expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else None


class Names:
    def __init__(self, syntax: Syntax, lines_with: Callable[[str], list[int]]) -> None:
        self._syntax = syntax
        self._lines_with = lines_with
        self._bindings: dict[str, dict[ast.AST, list[ast.AST]]] = {}
        self._mentions: dict[str, list[ast.AST]] = {}
        self._stores: dict[str | None, list[ast.AST]] = {}
        self._reads: dict[str, dict[Variable | None, list[ast.expr]]] = {}

    @cached_property
    def imports(self) -> list[Imported]:
        return [item for statement in self._syntax.imports for item in imported_by(statement)]

    @cached_property
    def _imports_by_name(self) -> dict[str, list[Imported]]:
        by_name = defaultdict(list)
        for item in self.imports:
            by_name[item.name].append(item)
        return dict(by_name)

    def qualified(self, node: ast.AST) -> str | None:
        """The dotted name behind any import alias; a builtin's own name; None for a variable."""
        written = dotted_name(node)
        if written is None:
            return None
        root, dot, rest = written.partition(".")
        imports = self._imports_by_name.get(root)
        if imports and not self._may_be_local(root):
            return imports[0].target + dot + rest
        if root == "self":
            return None  # so common that looking for its bindings would visit most of the file
        bindings = self.bindings(root, node)
        for item in imports or ():
            if item.statement in bindings:
                return item.target + dot + rest
        if bindings:
            return None
        stars = [item.module for item in self._imports_by_name.get("*", ())]
        if root in vars(builtins) or any(root == star.partition(".")[0] for star in stars):
            return written
        # Of several star imports the last usually wins, and torch's are the ones that rules know.
        torch_stars = [star for star in stars if star in ("torch", "torch.cuda")]
        source = torch_stars or (stars if len(stars) == 1 and root != "torch" else [])
        return f"{source[-1]}.{written}" if source else written

    def _may_be_local(self, name: str) -> bool:
        """Nobody rebinds `torch`, and finding that out would mean visiting most of the file."""
        imports = self._imports_by_name[name]
        return name != "torch" or any(item.target != name for item in imports)

    def mentions(self, name: str) -> list[ast.AST]:
        """Every variable, attribute, parameter, definition and import with this name."""
        if name not in self._mentions:
            statements = self._syntax.statements_on(self._lines_with(name))
            nodes = (node for each in statements for node in self._syntax.own_nodes(each))
            self._mentions[name] = [node for node in nodes if name in _names_of(node)]
        return self._mentions[name]

    def bindings(self, name: str, seen_from: ast.AST) -> list[ast.AST]:
        """What binds a name in the nearest scope that has it: targets, parameters, statements."""
        if name not in self._bindings:
            self._bindings[name] = {}
            mentions = self.mentions(name)
            shared = {self._scope(n) for n in mentions if isinstance(n, ast.Global)}
            for node in filter(_binds, mentions):
                scope = self._scope(node)
                owner = self._syntax.tree if scope in shared else scope
                self._bindings[name].setdefault(owner, []).append(node)
        return self._bindings[name].get(self._binding_scope(name, seen_from), [])

    def variable(self, node: ast.AST) -> Variable | None:
        """What a name, parameter or dotted attribute refers to; equal for all of its mentions."""
        if isinstance(node, ast.Attribute):
            written = dotted_name(node)
            return Variable(written, None) if written else None
        if not isinstance(node, ast.Name | ast.arg):
            return None
        name = node.id if isinstance(node, ast.Name) else node.arg
        self.bindings(name, node)
        return Variable(name, self._binding_scope(name, node))

    def reads(self, variable: Variable | None) -> list[ast.expr]:
        """Where this file reads the variable."""
        if variable is None:
            return []
        word = variable.name.rpartition(".")[2]
        if word not in self._reads:
            self._reads[word] = {}
            for node in self.mentions(word):
                if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                    self._reads[word].setdefault(self.variable(node), []).append(node)
        return self._reads[word].get(variable, [])

    def stores(self, node: ast.Name | ast.Attribute) -> list[ast.AST]:
        """What binds a name, or each assignment in the file to an attribute spelt like this one."""
        if isinstance(node, ast.Name):
            return self.bindings(node.id, node)
        written = dotted_name(node)
        if written not in self._stores:
            same = (n for n in self.mentions(node.attr) if written and dotted_name(n) == written)
            self._stores[written] = [n for n in same if isinstance(vars(n)["ctx"], ast.Store)]
        return self._stores[written]

    def _binding_scope(self, name: str, seen_from: ast.AST) -> ast.AST:
        by_scope = self._bindings[name]
        scope = first = self._scope(seen_from)
        while scope is not self._syntax.tree:
            if scope in by_scope and (scope is first or not isinstance(scope, ast.ClassDef)):
                break
            scope = self._scope(scope)
        return scope

    def values(self, variable: ast.Name) -> list[ast.expr | None]:
        """Each value that is assigned to a variable; None for one that cannot be seen."""
        return [self.value_bound_to(target) for target in self.bindings(variable.id, variable)]

    def value_bound_to(self, target: ast.AST) -> ast.expr | None:
        above = self._syntax.parent(target)
        if isinstance(above, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            return above.value
        if isinstance(above, ast.Tuple):
            whole = self.value_bound_to(above)
            if isinstance(whole, ast.Tuple) and len(whole.elts) == len(above.elts):
                return whole.elts[above.elts.index(target)]  # type: ignore[arg-type]
        return None

    def _scope(self, node: ast.AST) -> ast.AST:
        child = node
        for above in self._syntax.ancestors(node):
            if isinstance(above, (*FUNCTIONS, ast.ClassDef)):
                if isinstance(child, ast.stmt) or isinstance(node, ast.arg):
                    return above
            elif isinstance(above, (ast.Lambda, *_COMPREHENSIONS)):
                return above
            child = above
        return self._syntax.tree


def word_pattern(name: str) -> re.Pattern[bytes]:
    # The literal comes first, since `re` searches for a leading literal far faster.
    word = re.escape(name.encode())
    return re.compile(rb"%b(?<!\w%b)(?!\w)" % (word, word))


def _names_of(node: ast.AST) -> tuple[str | None, ...]:
    if isinstance(node, ast.Name):
        return (node.id,)
    if isinstance(node, ast.Attribute):
        return (node.attr,)
    if isinstance(node, ast.arg):
        return (node.arg,)
    if isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.ExceptHandler)):
        return (node.name,)
    if isinstance(node, ast.Import | ast.ImportFrom):
        return tuple(item.name for item in imported_by(node))
    return tuple(node.names) if isinstance(node, ast.Global) else ()


def _binds(node: ast.AST) -> bool:
    if isinstance(node, ast.Name):
        return isinstance(node.ctx, ast.Store)
    return not isinstance(node, ast.Attribute | ast.Global)
