"""verify with the real compilers."""

from tests.support import read_tree

ONE_GPU = ("--arch", "gfx942")
KERNEL = "#include <cuda_runtime.h>\n__global__ void k(int *p) { *p = 1; }\n"


def statuses(report):
    return {(c["kind"], c["path"], c["arch"]): c["status"] for c in report["checks"]}


def failure(report):
    [check] = [check for check in report["checks"] if check["status"] == "failed"]
    return check


def test_proves_an_unapplied_port_and_changes_nothing(project, compilers, verify):
    compilers("hipcc", "nvcc")
    before = read_tree(project.copy("build/make").root)
    report = verify()
    assert read_tree(project.root) == before
    assert (report["schema_version"], report["verdict"]) == (1, "passed")
    assert statuses(report) == {
        ("hipcc", "src/main.cpp", None): "passed",
        ("nvcc", "src/main.cpp", None): "passed",
        ("hipcc", "src/scale.cu", "gfx942"): "passed",
        ("hipcc", "src/scale.cu", "gfx1100"): "passed",
        ("nvcc", "src/scale.cu", None): "passed",
    }


def test_a_failure_names_its_line_and_rule_before_and_after_apply(project, compilers, verify):
    compilers("hipcc")
    ptx = 'asm("mov.u32 %0, %%smid;" : "=l"(n));'
    lane = f"__device__ int lane() {{\n  int n;\n  {ptx}\n  return n;\n}}\n"
    project.write({"k.cu": f"{KERNEL}{lane}__global__ void use(int *p) {{ *p = lane(); }}\n"})
    unapplied = failure(verify(*ONE_GPU, expect=1))
    project.apply("--hipify", "builtin")
    applied = failure(verify(*ONE_GPU, expect=1))
    assert applied == {**unapplied, "reused": True}
    assert applied["rule"] == "inline-ptx"
    assert (
        "asm(" in project.read(applied["error"]["path"]).splitlines()[applied["error"]["line"] - 1]
    )


def test_compiles_the_twins_of_loose_sources(project, compilers, verify):
    compilers("hipcc")
    host = "#include <cuda_runtime.h>\nint last(void) { return cudaGetLastError(); }\n"
    project.write({"k.cu": KERNEL, "a.cpp": host, "b.c": host})
    checks = statuses(verify(*ONE_GPU))
    passed = [path for (_, path, _), status in checks.items() if status == "passed"]
    assert passed == ["a.cpp.hip", "b.hip.c", "k.hip"]


def test_sees_that_nvidia_no_longer_builds(project, compilers, verify):
    compilers("nvcc")
    project.write({"Makefile": "k.o: ; nvcc -c k.cu\n", "k.cu": KERNEL}).apply(
        "--hipify", "builtin"
    )
    project.write({"k.cu": project.read("k.cu") + "int broken = hipSuccess;\n"})
    check = failure(verify(*ONE_GPU, expect=1))
    assert (check["kind"], check["error"]["path"]) == ("nvcc", "k.cu")
    assert check["error"]["line"] == len(project.read("k.cu").splitlines())


def test_a_header_that_this_machine_lacks_is_no_pass(project, compilers, verify):
    compilers("hipcc")
    project.write({"k.cu": f"#include <not_installed/lib.h>\n{KERNEL}"})
    report = verify(*ONE_GPU, expect=2)
    assert report["verdict"] == "incomplete"
    assert "not_installed/lib.h" in report["checks"][0]["error"]["message"]


def test_build_runs_make_with_the_switch(project, compilers, verify):
    compilers("hipcc")
    makefile = b"ifdef GPU\nk.o: k.cu\n\tnvcc -arch=sm_80 -c k.cu\nendif\nnothing:\n"
    project.write({"Makefile": makefile, "k.cu": KERNEL})
    only_builds = ("--build", "--exclude", "*.cu", *ONE_GPU)
    idle = verify(*only_builds, expect=2)["checks"][0]
    assert (idle["status"], "no GPU code" in idle["error"]["message"]) == ("unchecked", True)

    report = verify("--build", *ONE_GPU, "--build-option", "GPU=1", "--run", "test -f k.o")
    assert statuses(report)["hip-build", "Makefile", "gfx942"] == "passed"
    assert statuses(report)["run", "test -f k.o", None] == "passed"
    assert not (project.root / "k.o").exists()


def test_a_cmake_build_fails_on_the_line_that_scan_named(project, compilers, verify):
    compilers("hipcc")
    project.write(
        {
            "CMakeLists.txt": """
                cmake_minimum_required(VERSION 3.21)
                project(app CXX CUDA)
                if(CUDA_VERSION VERSION_LESS 13)
                  message(FATAL_ERROR "CUDA 13 is needed")
                endif()
                """
        }
    )
    check = failure(verify("--build", *ONE_GPU, expect=1))
    assert (check["kind"], check["error"]["path"]) == ("hip-build", "CMakeLists.txt")
    assert check["error"]["message"] == "CUDA 13 is needed"
    assert check["rule"] == "cmake-obstacle"


def test_an_extension_is_compiled_after_pytorchs_hipify(project, compilers, verify):
    compilers("hipcc")
    project.write(
        {
            "setup.py": "from torch.utils.cpp_extension import CUDAExtension\n"
            'CUDAExtension("e", ["k.cu"])\n',
            "k.cu": "#include <c10/cuda/CUDAMacros.h>\n"
            + KERNEL
            + "int last() { return cudaGetLastError(); }\n"
            + "#ifdef __GFX11__\n#error only this GPU fails\n#endif\n",
        }
    )
    report = verify(expect=1)
    assert statuses(report)["hipcc", "k.cu", "gfx942"] == "passed"
    assert failure(report)["error"] == {"path": "k.cu", "line": 6, "message": "only this GPU fails"}


def test_an_error_is_not_blamed_on_a_finding_that_shares_a_word(project, compilers, verify):
    compilers("hipcc")
    votes = "__global__ void vote(int *p) { *p = __activemask(); }\n"
    project.write({"vote.cu": votes, "typo.cu": f"{KERNEL}int size = half;\n"})
    check = failure(verify("--arch", "gfx1100", expect=1))
    assert "'half'" in check["error"]["message"] and check["rule"] is None


def test_an_extension_s_linked_source_and_host_file_are_checked(project, compilers, verify):
    compilers()
    setup = "from torch.utils.cpp_extension import CUDAExtension\n"
    project.write(
        {
            "k.cu": KERNEL,
            "binding/setup.py": f'{setup}CUDAExtension("e", ["k.cu", "host.cpp", "plain.cpp"])\n',
            "binding/host.cpp": "#include <c10/cuda/CUDAGuard.h>\n",
            "binding/plain.cpp": "#include <vector>\n",
        }
    )
    (project.root / "binding/k.cu").symlink_to("../k.cu")
    checked = {path for kind, path, _ in statuses(verify(*ONE_GPU, expect=2)) if kind == "hipcc"}
    assert checked == {"k.cu", "binding/k.cu", "binding/host.cpp"}


def test_host_intrinsics_get_the_flag_that_they_need(project, compilers, verify):
    compilers("hipcc")
    function = '__attribute__((always_inline, target("avx2"))) inline int wide() { return 8; }\n'
    project.write({"k.hip": f"{function}int lanes() {{ return wide(); }}\n"})
    bare = ("--compile-flag=-nogpuinc", "--compile-flag=-nogpulib")
    assert verify(*ONE_GPU, *bare)["verdict"] == "passed"
