"""Which findings block, and what looks like a fault and is none."""

import pytest

MANAGED = "void go(int *out) { int *in, *far; cudaMallocManaged(&in, 4); cudaMalloc(&far, 4); "
ROWS = "const int x = threadIdx.x; const int y = threadIdx.y;"
SPIN = "while (atomicCAS(lock, 0, 1) != 0);"
# Each case is a file, with its rule and whether that blocks. None stands for no finding.
CASES = {
    "managed-atomic": [
        (
            f"__global__ void k(int *p) {{ atomicMax(p + 1, 1); }}\n{MANAGED}k<<<1, 1>>>(in); }}",
            True,
        ),
        (
            f"__global__ void k(int *in) {{ atomicMax(in, 1); }}\n{MANAGED}k<<<1, 1>>>(far); }}",
            None,
        ),
        (f"__global__ void k(int *p) {{ atomicMax(p, 1); }}\n{MANAGED}k<<<1, 1>>>(out); }}", False),
        (
            "__global__ void k() { extern __shared__ char pool[]; int *top = (int *)&pool[0];\n"
            f"atomicMax(&top[0], 1); }}\n{MANAGED}}}",
            None,
        ),
    ],
    "warp-lockstep": [
        *(
            (f"__global__ void k(int *lock, int at) {{ int held = 1; {loop} }}", blocks)
            for loop, blocks in {
                "while (held) { if (threadIdx.x % 32 == 1) held = atomicOr(lock, 8) & 8; "
                "held = __shfl_sync(~0u, held, 1); }": True,
                "do { held = atomicCAS(lock, 0, 1); } while (held);": True,
                "do held = atomicExch(lock, 1); while (held);": True,
                "while (true) { if (atomicCAS(lock, 0, 1) == 0) break; }": True,
                "while (atomicOr(lock, 1) & 1);": True,
                "while (atomicOr(lock, 0) == 0);": None,
                "do { held = atomicCAS(lock + at++, 0, 1); } while (held);": None,
                "do { held = atomicCAS(lock, 0, 1); if (!held) lock[1]++, *lock = 0; } "
                "while (held);": None,
                "while (held) { if (!atomicExch(lock, 1)) { lock[1]++; *lock = held = 0; } }": None,
                "while (at--) atomicOr(lock, 1 << at);": None,
            }.items()
        ),
        (f"__global__ void k(int *lock) {{ {ROWS} if (x == 0 && y == 0) {SPIN} }}", None),
        (
            f"__global__ void k(int *lock) {{ {ROWS} int i = y*(8/2) + x; if (i == 0) {SPIN} }}",
            None,
        ),
        (f"__global__ void k(int *lock) {{ {ROWS} if (x == 0) {SPIN} }}", True),
        (f"__global__ void k(int *lock) {{ {SPIN} }}", True),
        (f"__global__ void k(int *lock) {{ if (threadIdx.x == 0) {{ {SPIN} }} }}", None),
        (
            f"__global__ void k(int *lock) {{ int t = threadIdx.x; if (t != 0) return; {SPIN} }}",
            None,
        ),
        (f"__global__ void k(int *lock) {{ if (threadIdx.x == 0) {{}} else {{ {SPIN} }} }}", True),
        (f"__global__ void k(int *lock) {{ int l = threadIdx.x % 32; if (l == 0) {SPIN} }}", True),
        (
            f"__device__ void take(int *lock) {{ {SPIN} }}\n"
            "__global__ void k(int *p) { if (!threadIdx.x) take(p); }",
            None,
        ),
    ],
    "openmp-runtime": [
        ("#include <omp.h>", False),
        ("#ifdef _OPENMP\n#include <omp.h>\n#endif", None),
    ],
    "variable-length-array": [
        ("void f(int n) { int a[n] = {1}; }", True),
        ("void f(int n) { int a[n] = {0}; }", False),
        ("struct S { int n; };\ntemplate <int n> void f() { int a[n] = {0}; }", None),
        ("void f() { const int n = 2; int a[n] = {0}; }", None),
    ],
    "unknown-name": [
        ("#include <cuda_runtime.h>\nvoid f() { cudaOfNextYear(); }", True),
        ("void f(cudaGraphOfNextYear_t *p) {}", True),
        ("int f() { return CUBLAS_STATUS_NEXT_YEAR; }", True),
        ("#include <acme.h>\nvoid f() { cudaStreamOfNextYear(); }", False),
        ("#include <acme.h>\nvoid f() { cudaAcmeCheck(); }", None),
        ("#include <cuda.h>\nenum { cudaMine, cudaYours };\nint f() { return cudaYours; }", None),
        ("#include <cuda.h>\nvoid f() { float *a, *cudaData = 0; a = cudaData; }", None),
        ("#include <cuda.h>\ntypedef struct { int n; } cudaBox;\nvoid f() { cudaBox box; }", None),
        ("#include <cuda.h>\nDECLARE(cudaMade)\nvoid f() { cudaMade(); }", None),
    ],
    "no-twin-library": [
        ("void f(cv::cuda::GpuMat &image) {}", True),
        ("int f() { return cv::cuda::getCudaEnabledDeviceCount(); }", None),
    ],
    "no-twin-header": [("#include <opencv2/cudafilters.hpp>", True)],
}


@pytest.mark.parametrize("rule", CASES)
def test_blocks_only_what_fails_or_is_wrong(project, rule):
    project.write({f"{n}.cu": f"{code}\n" for n, (code, _) in enumerate(CASES[rule])})
    found = {
        f["path"]: f["blocking"] for f in project.findings("--select", rule, "--hipify", "builtin")
    }
    assert [found.get(f"{n}.cu") for n in range(len(CASES[rule]))] == [b for _, b in CASES[rule]]


def test_a_feature_that_is_off_by_default_does_not_block(project):
    makefile = """
        FLAGS = -DALWAYS
        ifeq ($(USE_FAST),1)
        FLAGS += -DFAST
        SOURCES = extra.cu
        endif
        a: a.cu $(SOURCES)
        \tnvcc $(FLAGS) -o a $^
    """
    tests = ("FAST", "NEVER_GIVEN", "_WIN32", "ALWAYS", "MINE", "USE_CUDA", "CUDNN_MAJOR")
    guarded = "".join(f'#ifdef {name}\n#include "{name}.h"\n#endif\n' for name in tests)
    project.write({f"{name}.h": "#include <cudnn.h>\n" for name in tests})
    project.write({"extra.cu": "#include <cudnn.h>\n", "Makefile": makefile})
    project.write({"a.cu": f"#define MINE\n{guarded}#ifndef FAST\n#include <npp.h>\n#endif\n"})
    findings = project.findings("--select", "no-twin-header", "--hipify", "builtin")
    blocked = [f["path"] for f in findings if f["blocking"]]
    assert blocked == ["ALWAYS.h", "CUDNN_MAJOR.h", "MINE.h", "USE_CUDA.h", "a.cu"]
    assert len(findings) == len(tests) + 2
