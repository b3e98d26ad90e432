"""After `apply`, PyCUDA's and NVRTC's kernels run on an AMD GPU: here, the emulator's."""

import os
import sys
import sysconfig

import pytest

from rocm_migrate.emulator import Verdict
from tests.emulation import emulate


@pytest.mark.parametrize(("arch", "hip_version"), [("gfx942", 6), ("gfx1100", 6), ("gfx942", 7)])
def test_kernels_give_cudas_results(project, arch, hip_version):
    assert project.copy("pycuda").scan()["verdict"] != "blocked"
    project.apply()
    env = {**os.environ, "PYTHONPATH": sysconfig.get_path("purelib")}
    command = (sys.executable, "-S", "kernels.py")
    run = emulate(*command, arch=arch, hip_version=hip_version, cwd=project.root, env=env)
    assert run.verdict is Verdict.PASSED, f"{run.reason}\n{run.outcome.stderr}"
    assert run.outcome.stdout == "OK\n"
    assert not run.warnings


def test_a_program_with_a_path_for_the_cpu_takes_it_only_with_no_gpu(project):
    source = """
        try:
            import pycuda.autoinit
            from pycuda.compiler import SourceModule
            print("GPU")
        except ImportError:
            print("CPU")
    """
    project.write({"main.py": source}).apply()
    assert project.python("main.py").stdout == "CPU\n"
    assert emulate(sys.executable, "main.py", cwd=project.root).outcome.stdout == "GPU\n"
