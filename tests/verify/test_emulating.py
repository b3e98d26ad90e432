"""verify --emulate, and the same in a pull request's description."""

import sys

import pytest

from tests.emulation import emulator, hipcc

PROGRAM = """
    #include <cstdio>
    #include <string>
    #include <unistd.h>
    #include <cuda_runtime.h>

    __global__ void count(int *out, int index) {
      out[index] = __builtin_amdgcn_wavefrontsize();
    }

    int main(int, char **arguments) {
      const std::string mode = arguments[1];
      int *out;
      cudaMallocManaged(&out, sizeof(int));
      if (mode != "idle") count<<<1, 1>>>(out, mode == "overrun" ? 1 << 12 : 0);
      cudaDeviceSynchronize();
      printf("process %d\\n", getpid());
      if (mode == "lanes") printf("sum %d\\n", *out);
      puts(mode == "broken" || (mode == "lanes" && *out != 32) ? "FAILED" : "PASSED");
    }
"""
UNPORTED = """
    __global__ void spin(int *lock, volatile int *sums) {
      while (atomicCAS(lock, 0, 1) != 0) {}
      if (threadIdx.x < 32) sums[threadIdx.x] += sums[threadIdx.x + 16];
      atomicExch(lock, 0);
    }
"""


@pytest.fixture(autouse=True)
def _hipcc(compilers):
    compilers("hipcc")
    emulator()


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """Built once, outside the projects, which keeps most tests free of compilations."""
    folder = tmp_path_factory.mktemp("program")
    (folder / "main.hip").write_text(PROGRAM.replace("cuda_r", "hip/hip_r").replace("cuda", "hip"))
    return hipcc(folder / "main", folder / "main.hip", "-w")


def statuses(report):
    return {c["arch"]: c["status"] for c in report["checks"] if c["kind"] in ("run", "comparison")}


def test_a_port_is_built_and_its_fault_is_placed(project, verify):
    makefile = b"main: main.cu\n\tnvcc -g main.cu -o main\n"
    project.write({"main.cu": PROGRAM, "Makefile": makefile})
    flags = ("--layout", "single-source", "--arch", "gfx942")
    report = verify(*flags, "--emulate", "--run", "./main overrun", expect=1)
    error = report["checks"][-1]["error"]
    assert error["path"] == "main.cu"
    project.apply("--hipify", "builtin", *flags[:2])
    assert "out[index] =" in project.read("main.cu").splitlines()[error["line"] - 1]


def test_a_run_that_agrees_passes(verify, program):
    report = verify("--emulate", "--run", f"{program} well")
    assert statuses(report) == {"gfx942": "passed", "gfx1100": "passed"}
    assert report["emulation"]["kernels"]["gfx1100"] == ["count(int*, int)"]
    assert report["emulation"]["differences"] == []


def test_a_failure_at_one_width_shows_the_lines_and_the_findings(project, program):
    project.write({"spin.cuh": UNPORTED})
    flags = ("--emulate", "--run", f"{program} lanes", "--expect", "^PASSED$")
    text = project.cli("verify", "--hipify", "builtin", *flags, expect=1).stdout
    assert "gfx942  | sum 64\n  gfx1100 | sum 32\n" in text
    assert "may explain the result:\n  spin.cuh:" in text
    assert "run gfx942   1 failed\nrun gfx1100  1 passed" in text
    assert text.endswith("Failed. Nothing was run on a GPU.\n")


def test_without_expect_a_difference_fails(verify, program):
    report = verify("--emulate", "--run", f"{program} lanes | grep -v ED", expect=1)
    assert statuses(report)["gfx942,gfx1100"] == "failed"
    assert report["emulation"]["differences"] == [{"gfx942": "sum 64", "gfx1100": "sum 32"}]


@pytest.mark.parametrize(
    ("command", "flags", "words"),
    [
        ("{} idle", ("--expect", "PASSED"), "launched no kernel"),
        ("{} broken", (), "printed: FAILED"),
        ("{} well; sleep 60", ("--timeout", "1"), "time limit of 1 s"),
    ],
)
def test_runs_that_prove_nothing(verify, program, command, flags, words):
    report = verify("--emulate", "--run", command.format(program), *flags, expect=2)
    assert report["verdict"] == "incomplete"
    assert set(statuses(report).values()) == {"unchecked"}
    assert words in report["checks"][0]["error"]["message"]


def test_expect_needs_no_emulator(verify):
    command = f"{sys.executable} -c 'print(6 * 7)'"
    assert verify("--run", command, "--expect", "^42$")["verdict"] == "passed"
    assert verify("--run", command, "--expect", "42", "--expect", "43", expect=1)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--emulate",), "--emulate needs --run"),
        (("--expect", "x"), "--expect needs --run"),
        (("--run", "true", "--expect", "("), "not a regular expression"),
        (("--run", "true", "--expect", "OK|"), "matches any output"),
    ],
)
def test_wrong_flags(project, flags, words):
    assert words in project.cli("verify", *flags, expect=2).stderr


def test_the_pull_request_carries_the_result(project, program, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "secret")
    project.write({"train.py": "import torch\nx = torch.ones(1).cuda()\n"}).commit()
    command = f'test -z "$GH_TOKEN" && {program} lanes'
    body = project.cli(
        "pr", "--dry-run", "--emulate", "--run", command, "--expect", "PASSED"
    ).stdout
    assert "  - gfx942: **failed**" in body
    assert "  - gfx1100: passed, with 1 kernel." in body
    assert "nothing ran on an AMD or an NVIDIA GPU" in body
    assert "no test was run" not in body


def test_hipcc_in_the_command_compiles_for_the_emulated_gpus(project, verify, program):
    command = f"hipcc -### -c -x hip /dev/null 2>&1 | grep -q gfx1100 && {program} fine"
    report = verify("--emulate", "--arch", "gfx1100", "--run", command, "--expect", "PASSED")
    assert statuses(report) == {"gfx1100": "passed"}
