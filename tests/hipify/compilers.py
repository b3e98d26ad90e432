"""The real compilers, run on a scratch project."""

from tests.support import require_tool, run

WAVE64, WAVE32 = "gfx942", "gfx1100"


def hipcc(project, path, *flags, **options):
    command = (require_tool("hipcc"), "-x", "hip", "-std=c++17", "-w", *flags, path)
    return run(*command, cwd=project.root, errors="replace", **options)


def compile_for_amd(project, path, *flags, architectures=(WAVE64,)):
    targets = [f"--offload-arch={name}" for name in architectures]
    hipcc(project, path, *targets, *flags, "-c", "-o", project.root.parent / "amd.o")


def check_for_amd(project, path, *flags, **options):
    """The device pass alone, which reads host code too, at a third of the cost of an object."""
    only = ("--cuda-device-only", "-fsyntax-only", f"--offload-arch={WAVE32}")
    return hipcc(project, path, *only, *flags, **options)


def device_code(project, path, *flags):
    only = ("-S", "--cuda-device-only", f"--offload-arch={WAVE64}", "-o", "-")
    return hipcc(project, path, *only, *flags).stdout


def nvcc(project, path, *flags):
    command = (require_tool("nvcc"), "-std=c++17", "-w", *flags, path)
    return run(*command, cwd=project.root, errors="replace")


def compile_for_nvidia(project, path):
    nvcc(project, path, "-arch=sm_80", "-c", "-o", project.root.parent / "nvidia.o")


def compile_for_host(project, path, *flags):
    """With the compiler that a HIP build gives its .c and .cpp files."""
    compiler = "gcc" if path.endswith(".c") else "g++"
    run(require_tool("rocm-run"), compiler, "-fsyntax-only", "-w", *flags, path, cwd=project.root)
