"""One C, C++ or CUDA file, with no knowledge of other files or of any build."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from rocm_migrate.engine.source import Source
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.languages.cpp.functions import Function, functions
from rocm_migrate.languages.cpp.spans import Nest
from rocm_migrate.languages.cpp.tokens import Code, Token, tokens_of
from rocm_migrate.languages.cpp.tree import Declaration, Tree
from rocm_migrate.system.caching import cached_property

_IF_OR_ENDIF = re.compile(r"#[ \t]*(if|ifdef|ifndef|endif)\b")
_NOT_A_TYPE = frozenset(
    "return else case do sizeof new throw const volatile struct enum class typename "
    "operator".split()
)


class CppSource(Source):
    """Everything here reads `code`, and edits through `edit`, so a subclass may take its code
    from inside another file.
    """

    @classmethod
    def check_rewrite(cls, before: bytes, after: bytes) -> None:
        if _imbalance(tokens_of(cls.code_of(before))) != _imbalance(Code(cls.code_of(after))):
            raise UnreadableSource("its brackets or #if lines would no longer pair up")

    @cached_property
    def cpp(self) -> Code:
        """The tokens, on every side of every `#if`."""
        return tokens_of(self.code)

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.cpp, self.functions)

    def declaration_of(self, name: Token) -> Declaration | None:
        """The variable, parameter or member that a use of a name refers to."""
        if self.cpp.before(name.start).text in (".", "->"):
            return self._outer_declaration(name.text, is_member=True)
        return self.local_declaration_of(name) or self._outer_declaration(
            name.text, is_member=False
        )

    def local_declaration_of(self, name: Token) -> Declaration | None:
        """The same, but only for a variable or parameter of the enclosing function."""
        if function := self.function_at(name.start):
            alike = self.tree.locals(function).get(name.text, [])
            for index in reversed(
                range(bisect_right(alike, name.start, key=lambda d: d.name.start))
            ):
                if name.start < alike[index].scope_end:
                    return alike[index]
        return None

    def has_type(self, name: Token, *types: str) -> bool:
        """Whether a name is a variable of one of these types, and no pointer or array."""
        if not name.text.isidentifier() or not self.may_have_type(name.text, types):
            return False
        declaration = self.declaration_of(name)
        return bool(declaration and declaration.is_a(*types))

    def may_have_type(self, name: str, types: tuple[str, ...]) -> bool:
        """Whether the name follows one of the types in a statement. This needs no syntax tree."""
        return name in self.cpp.names and name in self.fact(_names_after, types)

    def _outer_declaration(self, name: str, *, is_member: bool) -> Declaration | None:
        """Returns None if several declarations have this name and different types."""
        alike = [d for d in self._globals_named(name) if d.is_member or not is_member]
        alike = [d for d in alike if d.is_member == is_member] or alike
        return alike[0] if len({(d.type, d.pointers) for d in alike}) == 1 else None

    def _globals_named(self, name: str) -> list[Declaration]:
        return self.tree.globals.get(name, [])

    def is_declaration(self, name: Token) -> bool:
        cpp = self.cpp
        before, after = cpp.before(name.start), cpp.after(name.end).text
        if cpp.directive_at(name.start):
            return before.text == "define"
        if before.text in ("struct", "class", "enum"):
            return after == "{"
        if name.text.startswith("__") and name.text.endswith("__"):
            return False  # an attribute, as in `void __cluster_dims__(2) kernel()`
        if before.text in ("*", "&", ">"):
            function = self.function_at(name.start)
            return bool(function and function.name == name)
        follows_a_type = before.text.isidentifier() and before.text not in _NOT_A_TYPE
        return follows_a_type and not cpp.directive_at(before.start) and after in "(;=,)["

    @cached_property
    def functions(self) -> list[Function]:
        return functions(self.cpp)

    def own_lines(self, function: Function) -> tuple[int, int] | None:
        """The whole lines of a function, if they contain nothing else and no directive."""
        cpp = self.cpp
        start, end = cpp.line_start(function.head.start), cpp.line_end(function.end)
        before, after = cpp.token(start, function.head.start), cpp.token(function.end, end)
        is_alone = not before.text and after.text in ("", ";") and "#" not in function.body.text
        return (start, end) if is_alone else None

    def functions_named(self, name: str) -> list[Function]:
        return self._functions_by_name.get(name, [])

    @cached_property
    def _functions_by_name(self) -> dict[str, list[Function]]:
        by_name: dict[str, list[Function]] = {}
        for function in self.functions:
            by_name.setdefault(function.name.text, []).append(function)
        return by_name

    def function_at(self, offset: int) -> Function | None:
        count = self._functions_up_to(offset)
        last = self.functions[count - 1] if count else None
        return last if last and last.contains(offset) else None

    def _functions_up_to(self, offset: int) -> int:
        return bisect_right(self._function_starts, offset)

    @cached_property
    def _function_starts(self) -> list[int]:
        return [function.head.start for function in self.functions]

    def scope_at(self, offset: int) -> tuple[str, ...]:
        """The classes and namespaces around an offset, except those that a `using` opens."""
        return tuple(scope.text for scope in self._named_scopes.around(offset))

    @cached_property
    def _named_scopes(self) -> Nest[Token]:
        cpp, scopes = self.cpp, []
        opened: list[Token] = []
        used = {use.text.split()[-1] for use in cpp.search(r"using\s+namespace\s+\w+")}
        for mark in cpp.search(r"(?:namespace|struct|class)\s+\w+\b(?!\s*[>,=])[^;{}()]*\{|[{}]"):
            if mark.text != "}":
                opened.append(mark)
            elif opened:
                opening = opened.pop()
                name = re.findall(r"[\w:]+", opening.text)[1:2]
                if name and used.isdisjoint(name):
                    scopes.append(Token(name[0], opening.start, mark.end))
        return Nest(scopes)

    def first_in_each_function(self, tokens: Iterable[Token]) -> list[Token]:
        """The first token in each function and between each two, so one task is one finding."""
        firsts: dict[tuple[int, bool], Token] = {}
        for token in tokens:
            is_between = self.function_at(token.start) is None
            firsts.setdefault((self._functions_up_to(token.start), is_between), token)
        return list(firsts.values())


def _names_after(source: CppSource, types: tuple[str, ...]) -> frozenset[str]:
    words = {re.split(r"\W", each)[-1] for each in types}
    pattern = f"(?:{'|'.join(sorted(words))})[^;]*"
    return frozenset(re.findall(r"\w+", " ".join(re.findall(pattern, source.cpp.masked))))


def _imbalance(code: Code) -> tuple[int, ...]:
    count = code.masked.count
    unclosed = 0
    for mark in _IF_OR_ENDIF.finditer(code.masked):
        if not code.masked[code.line_start(mark.start()) : mark.start()].strip(" \t"):
            unclosed = max(unclosed - 1, 0) if mark[1] == "endif" else unclosed + 1
    return count("(") - count(")"), count("{") - count("}"), unclosed
