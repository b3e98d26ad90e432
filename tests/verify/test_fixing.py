"""`verify --fix` repairs what hipcc's errors determine, and nvcc still compiles the result."""

import pytest

from rocm_migrate.testing.sandbox import read_tree

FLAGS = ("--hipify", "builtin", "--arch", "gfx1100")
STRICT = """
    #include "base.cuh"
    template <class T> struct Mine : Base<T> {
      __device__ T four(T x) const { return twice(twice(x)); }
    };
    template <class T> BOTH float truncated(T t);
    #ifdef __CUDA_ARCH__
    template <> inline __device__ float truncated(int i) { return __int2float_rz(i); }
    #endif
    struct Counter { __host__ __device__ int next(int); };
    __device__ int Counter::next(int n) { return n + 1; }
    __global__ void k(float *p, short n) { *p = Mine<float>().four(*p) + rsqrt(n); }
    std::vector<int> sizes;
"""
BASE = """
    #pragma once
    #define BOTH __host__ __device__
    template <class T> struct Base { __device__ T twice(T x) const { return x + x; } };
"""


@pytest.fixture(autouse=True)
def both_compilers(compilers):
    compilers("hipcc", "nvcc")


def test_the_repairs_satisfy_both_compilers(project):
    project.write({"a.cu": STRICT, "base.cuh": BASE}).commit()
    library = project.root.with_name("library.h")  # makes rsqrt(short) ambiguous
    library.write_text("#ifdef __HIPCC__\n__attribute__((device)) float rsqrt(float);\n#endif\n")
    include = ("--compile-flag=-include", f"--compile-flag={library}")
    project.cli("verify", "--fix", "--layout", "single-source", *include, *FLAGS)
    repaired = project.read("a.cu")
    assert "this->twice(this->twice(x))" in repaired and "rsqrt(static_cast<double>(n))" in repaired
    assert repaired.count("#else") == 1, "only the specialization differs between the compilers"
    assert project.cli("apply", "--dry-run", "--layout", "single-source", *FLAGS[:2]).stdout == ""


def test_a_dry_run_repairs_the_source_and_its_hip_file_and_guesses_no_name(project):
    source = """
        template <class T> struct Base { int count(T) { return 1; } };
        template <class T> struct Mine : Base<T> { int f(cudaStream_t) { return count(T()); } };
        int total = Mine<int>().f(0), other = totl;
    """
    before = read_tree(project.write({"a.cu": source}).root)
    patch = project.cli("verify", "--fix", "--dry-run", *FLAGS).stdout_bytes
    assert read_tree(project.root) == before
    project.git("apply", input=patch, text=False)
    assert "f(hipStream_t) { return this->count(T()); }" in project.read("a.hip")
    assert "other = totl" in project.read("a.hip")
    assert project.cli("apply", "--dry-run", *FLAGS[:2]).stdout == ""


def test_dry_run_needs_fix(project):
    assert "--dry-run needs --fix" in project.cli("verify", "--dry-run", expect=2).stderr


def test_repairs_an_extension_through_a_link_and_says_what_is_left(project, compilers):
    compilers("hipcc")
    source = """
        template <class T> struct Base { int count(T) { return 1; } };
        template <class T> struct Mine : Base<T> { int f() { return count(T()); } };
        int total = Mine<int>().f();
        #include "theirs.h"
    """
    setup = 'from torch.utils.cpp_extension import CUDAExtension\nCUDAExtension("e", ["k.cu"])\n'
    files = {"k.cu": source, "ext/setup.py": setup, "ext/theirs.h": "int typo = totl;\n"}
    project.write(files)
    (project.root / "ext/k.cu").symlink_to("../k.cu")
    options = ("--fix", "--dry-run", "--exclude", "theirs.h", "--compile-flag=-fsyntax-only")
    result = project.cli("verify", *options, "--compile-flag=--cuda-host-only", *FLAGS)
    assert "--- a/k.cu" in result.stdout and "this->count(T())" in result.stdout
    assert "a/ext/k.cu" not in result.stdout
    assert "ext/theirs.h:1: use of undeclared identifier 'totl'" in result.stderr
    assert "not edited" in result.stderr
