"""Calls whose names say what is reported on them.

    swap()  ->  swapped()

They keep the tests of reports apart from the <b>real</b> rules.
"""

import ast

from rocm_migrate.api import Fix, python_rule


def is_call_of(name, call):
    return isinstance(call.func, ast.Name) and call.func.id == name


@python_rule(ast.Call, trigger="block")
def sample_blocker(call, source):
    if is_call_of("block", call):
        yield source.manual(call, call.args[0].value if call.args else "Port `block` by hand.")


@python_rule(ast.Call, trigger="risk")
def sample_risk(call, source):
    if is_call_of("risk", call):
        fix = Fix([source.edit(call.func, "dared")], unsafe_because="it may differ")
        yield source.mechanical(call, "It fails.", fix)


@python_rule(ast.Call, trigger="swap")
def sample_swap(call, source):
    if is_call_of("swap", call):
        yield source.mechanical(call, "It is swapped.", Fix([source.edit(call.func, "swapped")]))


@python_rule(ast.Call, trigger=("fine", "tidy"))
def sample_works(call, source):
    if is_call_of("fine", call):
        yield source.works(call, "It works.")
    elif is_call_of("tidy", call):
        yield source.works(call, "It can be tidier.", Fix([source.edit(call.func, "fine")]))


@python_rule(ast.Call, trigger=("slow", "ported"))
def sample_remark(call, source):
    if is_call_of("slow", call):
        yield source.manual(call, "It is slower.", blocking=False)
    elif is_call_of("ported", call):
        yield source.own_port(call, "It has a HIP build.")
