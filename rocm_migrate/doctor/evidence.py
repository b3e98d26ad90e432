"""Everything that is learnt about a machine, gathered before any of it is judged."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from rocm_migrate.doctor import interpreter
from rocm_migrate.doctor.install import Installer
from rocm_migrate.doctor.interpreter import Answers, Python, Torch
from rocm_migrate.doctor.machine import Machine
from rocm_migrate.doctor.report import Gpu
from rocm_migrate.doctor.shell import Shell, current_shell
from rocm_migrate.doctor.survey import Survey, survey_gpus
from rocm_migrate.system.caching import cached_property
from rocm_migrate.system.process import Outcome, Runner

BACK_ENDS = ("migraphx", "onnxruntime")
_SDK_TEST_STEPS = 20  # `rocm-sdk test` has been seen to take over four minutes
_LONG_PATHS_KEY = r"HKLM\SYSTEM\CurrentControlSet\Control\FileSystem"


@dataclass(frozen=True)
class Tool:
    path: str
    outcome: Outcome | None  # None if it was not run, because that would unpack the SDK


@dataclass(frozen=True)
class Evidence:
    machine: Machine
    python: Python
    survey: Survey
    torch_answers: Answers
    back_ends: Mapping[str, Answers] = field(default_factory=dict)
    tools: Mapping[str, Tool] = field(default_factory=dict)

    @cached_property
    def torch(self) -> Torch | None:
        return interpreter.torch_build(self.torch_answers)

    @cached_property
    def torch_devices(self) -> list[Gpu]:
        return interpreter.torch_devices(self.torch_answers)

    @property
    def gpu_is_reachable(self) -> bool:
        """A runtime that lists a GPU proves the layers below it, whatever the files suggest."""
        return self.survey.runtime_sees_gpu or bool(self.torch_devices)

    @cached_property
    def shell(self) -> Shell:
        return current_shell(self.machine.system, self.machine.env)

    @cached_property
    def installer(self) -> Installer:
        return Installer(self.machine.system, self.shell, self.survey.gpus, self.python, self.torch)


def listing_limit(limit: float) -> float:
    """The time for a program that only lists something, out of the time for one step of PyTorch."""
    return limit / 3


def gather(machine: Machine, python_path: str, limit: float) -> Evidence:
    """Run the probes side by side, so that on a hung driver their time limits do not add up."""
    with ThreadPoolExecutor(max_workers=8) as pool, closing(Runner(machine.env)) as runner:
        python = interpreter.describe_python(runner, python_path, limit)
        topics = () if python.trouble else ("torch", *BACK_ENDS)
        asked = {t: pool.submit(interpreter.ask, runner, python_path, t, limit) for t in topics}
        tools = pool.submit(_run_tools, machine, runner, python, limit)
        survey = survey_gpus(machine, runner, listing_limit(limit), python.scripts)
        answers = {topic: future.result() for topic, future in asked.items()}
        torch_answers = answers.pop("torch", Answers())
        survey = survey.with_torch_devices(interpreter.torch_devices(torch_answers))
        return Evidence(machine, python, survey, torch_answers, answers, tools.result())


def gather_for_gpus(machine: Machine, python_path: str, limit: float, gpus: list[Gpu]) -> Evidence:
    """Only the interpreter, to be judged against GPUs that are elsewhere."""
    with closing(Runner(machine.env)) as runner:
        python = interpreter.describe_python(runner, python_path, limit)
        answers = (
            Answers() if python.trouble else interpreter.ask(runner, python_path, "torch", limit)
        )
    return Evidence(machine, python, Survey(gpus), answers)


def _run_tools(machine: Machine, runner: Runner, python: Python, limit: float) -> dict[str, Tool]:
    commands = {"hipcc": ["--version"], "hipify-perl": ["--version"], "rocm-sdk": ["test"]}
    if machine.system == "windows":
        commands["reg"] = ["query", _LONG_PATHS_KEY, "/v", "LongPathsEnabled"]
    tools = {}
    for name, arguments in commands.items():
        path = machine.find(name, python.scripts)
        if path is None:
            continue
        if _would_unpack_sdk(Path(path)):
            tools[name] = Tool(path, None)
        elif name == "rocm-sdk":
            tools[name] = Tool(path, runner.run([path, *arguments], limit, steps=_SDK_TEST_STEPS))
        else:
            tools[name] = Tool(path, runner.run([path, *arguments], listing_limit(limit)))
    return tools


def _would_unpack_sdk(program: Path) -> bool:
    """`rocm[devel]` arrives as an archive, which its programs unpack, gigabytes, on first use."""
    environment = program.parent.parent
    archives = (
        environment.glob(f"{packages}/rocm_sdk_devel/_devel.tar*")
        for packages in ("lib/python*/*-packages", "Lib/site-packages")
    )
    return any(any(found) for found in archives)
