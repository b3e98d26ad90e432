"""`verify` compiles the CUDA C++ in Python strings."""


def test_an_error_is_on_its_python_line_and_a_template_is_unchecked(project, compilers, verify):
    compilers("hipcc")
    bodies = ("", "x;", "$size;")
    calls = (f"cupy.RawKernel('''\n__global__ void k() {{ {body} }}''')" for body in bodies)
    project.write({"ops.py": "\n".join(["import cupy", *calls])})
    report = verify("--arch", "gfx942", expect=1)
    checks = {each["status"]: each for each in report["checks"] if each["kind"] == "hipcc"}
    assert sorted(checks) == ["failed", "passed", "unchecked"]
    assert (checks["failed"]["error"]["path"], checks["failed"]["error"]["line"]) == ("ops.py", 5)


def test_each_load_inline_is_translated_and_gets_its_own_flags(project, compilers, verify):
    compilers("hipcc")
    code = """
        from torch.utils.cpp_extension import load_inline
        SHARED = "#include <cuda_runtime.h>\\nint last() { return cudaGetLastError(); }"
        FIRST = "__global__ void a(int *p) { *p = SIZE; }"
        SECOND = "__global__ void b(int *p) { *p = MISSING; }"
        load_inline("b", "", [SHARED, SECOND], no_implicit_headers=True)
        load_inline("a", "", [SHARED, FIRST], no_implicit_headers=True,
                    extra_cuda_cflags=["-DSIZE=4"])
    """
    quick = ("--compile-flag=-fsyntax-only", "--compile-flag=--cuda-device-only")
    project.write({"ops.py": code})
    report = verify("--arch", "gfx942", *quick, expect=1)
    second, first = (check for check in report["checks"] if check["kind"] == "hipcc")
    assert first["status"] == "passed"
    assert second["error"] == {
        "path": "ops.py",
        "line": 4,
        "message": "use of undeclared identifier 'MISSING'",
    }
