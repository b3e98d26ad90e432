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
