"""Where a value goes, and where it comes from, within one file."""

import ast
from collections.abc import Callable, Iterator

from rocm_migrate.languages.python.names import Names, dotted_name
from rocm_migrate.languages.python.syntax import Syntax

_CONVERSIONS = ("str", "int", "float", "tuple")
_MOST_USES = 200


def appended_by(node: ast.AST | None) -> ast.expr | None:
    """The item, if this is a call of `append`."""
    if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "append" and node.args:
        return node.args[0]
    return None


def items_of(node: ast.expr) -> list[ast.expr]:
    """What a literal list, tuple or set, or an `append`, puts into a collection."""
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        return node.elts
    return list(filter(None, [appended_by(node)]))


class Flow:
    def __init__(self, syntax: Syntax, names: Names) -> None:
        self._syntax = syntax
        self._names = names

    def holders(self, value: ast.expr) -> list[ast.AST]:
        """The variables, attributes, items and parameters that are given this value."""
        above = self._syntax.parent(value)
        if isinstance(above, ast.Assign) and value is above.value:
            return list(above.targets)
        if isinstance(above, ast.AnnAssign | ast.NamedExpr) and value is above.value:
            return [above.target]
        if isinstance(above, ast.Tuple):
            wholes = (whole for whole in self.holders(above) if isinstance(whole, ast.Tuple))
            paired = (whole for whole in wholes if len(whole.elts) == len(above.elts))
            return [whole.elts[above.elts.index(value)] for whole in paired]
        if isinstance(above, ast.arguments):
            parameters = [*above.posonlyargs, *above.args, *above.kwonlyargs]
            defaults = [*above.defaults, *above.kw_defaults]
            return [parameters[defaults.index(value) - len(defaults)]]
        return []

    def holder(self, value: ast.expr) -> ast.AST | None:
        return next(iter(self.holders(value)), None)

    def reads(self, value: ast.expr) -> Iterator[ast.expr]:
        """The reads of each variable that the value is put in, or is unpacked into."""
        for whole in self.holders(value):
            for target in getattr(whole, "elts", [whole]):
                yield from self._names.reads(self._names.variable(target))

    def calls_of(self, function: str) -> Iterator[ast.Call]:
        """Where this file calls a function or method of this name."""
        for mention in self._names.mentions(function):
            call = self._syntax.parent(mention)
            if isinstance(call, ast.Call) and call.func is mention:
                yield call

    def uses(self, value: ast.expr, *, derived: bool = False) -> list[ast.expr]:
        """The value, the reads of each variable that it is put in, and the calls that return it.

        With `derived`, also what is made from it: items, attributes, sums and results of methods.
        """
        uses, seen = [value], {value}
        for use in uses:
            for following in self._next_uses(use, derived):
                if len(uses) == _MOST_USES:
                    return uses
                if following not in seen:
                    seen.add(following)
                    uses.append(following)
        return uses

    def _next_uses(self, use: ast.expr, derived: bool) -> Iterator[ast.expr]:
        above = self._syntax.parent(use)
        if derived and isinstance(above, ast.expr) and _derives(use, above):
            yield above
        elif not isinstance(above, ast.Return):
            yield from self.reads(use)
        elif function := self._syntax.function_of(above):
            yield from self.calls_of(function.name)

    def origins(
        self,
        value: ast.expr,
        seen: set[ast.AST] | None = None,
        inputs: Callable[[ast.expr], list[ast.expr]] | None = None,
    ) -> Iterator[ast.expr]:
        """The value and all that goes into it, except what is in `seen`, which gains them.

        `inputs` takes one step back, and is `Flow.inputs` unless the caller has more or fewer.
        """
        seen = set() if seen is None else seen
        stack = [value]
        while stack:
            node = stack.pop()
            if node not in seen:
                seen.add(node)
                yield node
                stack += reversed((inputs or self.inputs)(node))

    def inputs(self, value: ast.expr) -> list[ast.expr]:
        """The operands of a sum or a choice, or all that is put in a variable or added to it.

        An `append` is given as the call, since it adds one item and the others add a collection.
        """
        if isinstance(value, ast.Name | ast.Attribute | ast.Subscript):
            return list(filter(None, map(self._added_at, self._places_of(value))))
        return operands(value)

    def call_inputs(self, value: ast.expr) -> list[ast.expr]:
        """For a call of a plain name: its arguments, and what the file's own function returns."""
        if not isinstance(value, ast.Call) or not isinstance(value.func, ast.Name):
            return []
        functions = self._names.bindings(value.func.id, value)
        inside = (n for f in functions if isinstance(f, ast.FunctionDef) for n in ast.walk(f))
        return [*value.args, *(n.value for n in inside if isinstance(n, ast.Return) and n.value)]

    def passed_to(self, value: ast.expr) -> list[ast.expr]:
        """For a read of a parameter: its default, and the arguments of this file's calls."""
        passed: list[ast.expr] = []
        for parameter in self._names.stores(value) if isinstance(value, ast.Name) else ():
            arguments = self._syntax.parent(parameter)
            if not isinstance(parameter, ast.arg) or not isinstance(arguments, ast.arguments):
                continue
            defaults = filter(None, [*arguments.defaults, *arguments.kw_defaults])
            passed += [each for each in defaults if self.holder(each) is parameter]
            names = [each.arg for each in [*arguments.posonlyargs, *arguments.args]]
            names = names[names[:1] in (["self"], ["cls"]) :]
            function = self._syntax.parent(arguments)
            if getattr(function, "name", "") == "__init__":
                function = function and self._syntax.parent(function)
            for call in self.calls_of(name) if (name := getattr(function, "name", "")) else ():
                given = dict(zip(names, call.args, strict=False))
                given |= {keyword.arg or "": keyword.value for keyword in call.keywords}
                passed += [given[parameter.arg]] if parameter.arg in given else []
        return passed

    def looped_over(self, value: ast.expr) -> list[ast.expr]:
        """For a read of a loop's variable: the items of the literal lists that it runs over."""
        items: list[ast.expr] = []
        for target in self._names.stores(value) if isinstance(value, ast.Name) else ():
            loop = self._syntax.parent(target)
            if isinstance(loop, ast.For | ast.comprehension):
                every = (item for origin in self.origins(loop.iter) for item in items_of(origin))
                items += (item for item in every if not isinstance(item, ast.Starred))
        return items

    def _places_of(self, value: ast.Name | ast.Attribute | ast.Subscript) -> list[ast.AST]:
        if isinstance(value, ast.Subscript):
            return [value]
        places = [*self._names.stores(value), *self._names.reads(self._names.variable(value))]
        return sorted(places, key=lambda place: getattr(place, "lineno", 0))

    def _added_at(self, place: ast.AST) -> ast.expr | None:
        above = self._syntax.parent(place)
        if isinstance(getattr(place, "ctx", None), ast.Store):
            is_sum = isinstance(above, ast.AugAssign)
            return vars(above)["value"] if is_sum else self._names.value_bound_to(place)
        call = self._syntax.parent(above) if isinstance(above, ast.Attribute) else None
        if not isinstance(call, ast.Call) or call.func is not above or not call.args:
            return None
        return {"extend": call.args[0], "append": call}.get(getattr(above, "attr", ""))


def operands(value: ast.expr) -> list[ast.expr]:
    """The parts of a sum or a choice, and the collections that a literal unpacks."""
    if isinstance(value, ast.List | ast.Tuple | ast.Set):
        return [item.value for item in value.elts if isinstance(item, ast.Starred)]
    if isinstance(value, ast.BinOp):
        return [value.left, value.right]
    if isinstance(value, ast.IfExp):
        return [value.body, value.orelse]
    return value.values if isinstance(value, ast.BoolOp) else []


def _derives(use: ast.expr, above: ast.expr) -> bool:
    if isinstance(above, ast.Call):
        return above.func is use or dotted_name(above.func) in _CONVERSIONS
    return isinstance(above, ast.Attribute | ast.Subscript | ast.BinOp | ast.Tuple | ast.Starred)
