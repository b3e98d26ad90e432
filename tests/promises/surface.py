"""Describes all that a user's program can depend on: commands, rules, the rule API and the helper.

`python tests/promises/surface.py` prints the description of the installed release as JSON.
"""

import dataclasses
import enum
import importlib
import inspect
import json
import sys
from pathlib import Path

import click

from rocm_migrate import api
from rocm_migrate.cli.main import cli
from rocm_migrate.engine.registry import all_rules

HELPER = "rocm_migrate.rocm_compat"
# The helper loads its names on first use, so dir() does not list them.
HELPER_NAMES = """
    BFloat16Tensor BoolTensor ByteTensor CharTensor DoubleTensor Event FloatTensor HalfTensor
    IntTensor LongTensor ShortTensor Stream current_device current_stream default_stream device
    device_guard device_name get_device_name ipc_collect nvtx pin_memory record_stream
    reset_accumulated_memory_stats reset_max_memory_allocated reset_max_memory_cached
    reset_peak_memory_stats set_device stream synchronize to_device trtexec_command
""".split()
# What a rule reaches through a PythonSource, though the API exports no name for its class.
REACHED = ("names", "runtime", "syntax")
# Modules that stand in for NVIDIA's packages. Their signatures are NVIDIA's, and tested as such.
ADAPTERS = ("tensorrt", "pycuda.driver", "pycuda.tools", "cuda.cuda", "cuda.cudart")


def public(names):
    return sorted(name for name in names if not name.startswith("_"))


def plain(value):
    """A default as JSON holds it."""
    if isinstance(value, (tuple, list)):
        return [plain(item) for item in value]
    if isinstance(value, enum.Enum):
        return value.name
    return value if isinstance(value, (str, int, float, type(None))) else type(value).__name__


def parameters(function):
    described = []
    for parameter in inspect.signature(function).parameters.values():
        default = "" if parameter.default is parameter.empty else f"={plain(parameter.default)!r}"
        described.append(f"{parameter.kind.name.lower()} {parameter.name}{default}")
    return described


def describe_members(kind, instance=None):
    own = [base for base in kind.__mro__ if base.__module__.startswith("rocm_migrate")]
    names = {name for base in own for name in vars(base)} | set(vars(instance) if instance else ())
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    members = {}
    for name in public(names):
        member = getattr(kind, name, None)
        is_method = inspect.isfunction(member) or inspect.ismethod(member)
        members[name] = {"parameters": parameters(member)} if is_method else {}
    return members


def describe(value, instance=None):
    if inspect.ismodule(value):
        functions = {n: f for n, f in vars(value).items() if inspect.isfunction(f)}
        return {"members": {name: describe(functions[name]) for name in public(functions)}}
    if inspect.isfunction(value):
        return {"parameters": parameters(value)}
    if not inspect.isclass(value) or not value.__module__.startswith("rocm_migrate"):
        return {}
    if issubclass(value, enum.Enum):
        return {"values": {name: member.value for name, member in value.__members__.items()}}
    bases = [name for name in api.__all__ if getattr(api, name) in value.__mro__[1:]]
    described = {"bases": dict.fromkeys(bases, True), "members": describe_members(value, instance)}
    if not issubclass(value, Exception):
        described["parameters"] = parameters(value)
    return described


def describe_api():
    project = api.Project(Path(), "", api.Settings(), (), ())
    python = api.PythonSource(project, "a.py", b"")
    instances = {
        "Planner": api.Planner(project),
        "PythonSource": python,
        "Source": api.Source(project, "a.txt", b""),
    }
    described = {name: describe(getattr(api, name), instances.get(name)) for name in api.__all__}
    for name in REACHED:
        reached = getattr(python, name)
        described[f"PythonSource.{name}"] = {"members": describe_members(type(reached), reached)}
    return described


def describe_command(command):
    described = {}
    for parameter in command.params:
        is_option = isinstance(parameter, click.Option)
        facts = {
            "choices": dict.fromkeys(getattr(parameter.type, "choices", ()), True),
            "is_flag": is_option and parameter.is_flag,
            "required": parameter.required,
        }
        if parameter.multiple or parameter.nargs == -1:
            facts["repeats"] = True
        for name in [*parameter.opts, *parameter.secondary_opts] if is_option else ["ARGUMENT"]:
            described[name] = facts
    return described


def describe_commands():
    context = click.Context(cli)
    commands = {name: cli.get_command(context, name) for name in cli.list_commands(context)}
    return {name: describe_command(command) for name, command in {"": cli, **commands}.items()}


def describe_rules():
    return {r.name: r.group for r in all_rules() if r.module.startswith("rocm_migrate.")}


def describe_helper():
    helper = importlib.import_module(HELPER)
    described = {}
    for name in HELPER_NAMES:
        value = getattr(helper, name)
        is_own = inspect.isfunction(value) and value.__module__.startswith(HELPER)
        described[name] = describe(value) if is_own else {}
    return described


def describe_adapters():
    described = {}
    for name in ADAPTERS:
        module = importlib.import_module(f"{HELPER}.{name}")
        values = {member: getattr(module, member) for member in public(dir(module))}
        package = module.__name__.split(".")[:2]
        described[name] = {
            member: True
            for member, value in values.items()
            if getattr(value, "__module__", "").split(".")[:2] == package
            and (value.__module__ == module.__name__ or member in getattr(module, "__all__", ()))
        }
    return described


PARTS = {
    "commands": describe_commands,
    "rules": describe_rules,
    "api": describe_api,
    "helper": describe_helper,
    "adapters": describe_adapters,
}

if __name__ == "__main__":
    json.dump({name: part() for name, part in PARTS.items()}, sys.stdout, indent=1, sort_keys=True)
    print()
