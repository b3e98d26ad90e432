"""Each hazard is reported on its line, and its harmless look-alike is not.

A line that ends in `// RULE` must get a manual finding of that rule, and no other line may get one.
"""

import re
import textwrap

import pytest

SOURCES = {
    "initializers": """
        __device__ float2 flat[2][2] = {1, 2, 3, 4};  // vector-initializer
        __device__ float4 length = {Vec{1, 2}.length()};  // vector-initializer
        __device__ float2 rows[2][2] = {{1, 2}, {3, 4}};
        struct Best { float value = 0; };
        __global__ void captured(float *out) {
          __shared__ Best best[32];  // shared-constructor
          *out = [=] { return best[0].value; }();
        }
    """,
    "types that only nvcc converts": """
        uint3 next();
        template <class To, class From> __global__ void convert(To *out, const From *in) {
          out[0] = static_cast<To>(in[0]);
        }
        template <class To, class From> void launch() { convert<To, From><<<1, 1>>>(0, 0); }
        template <class A, class B> void print() {}
        void pairs() {
          launch<half, float>(), print<half, nv_bfloat16>();
          launch<half, nv_bfloat16>();  // half-cast
        }
        void each(std::vector<float2> points, std::pair<int, int> pair, void *out, int *index) {
          dim3 size = next();  // builtin-index
          for (auto [x, y] : points) {}  // vector-binding
          auto [first, second] = pair;
          cudaKernelNodeParams listed = {out, size, size};  // field-order
          cudaKernelNodeParams cleared = {0}, named = {.func = out};
          size_t bytes = CUB_VERSION;  // no-twin-name
          cub::DeviceReduce::ArgMax(out, bytes, index, index, index, 9);  // argument-count
          cub::DeviceReduce::ArgMax(out, bytes, index, index, bytes, stream);
        #if CUB_VERSION < 101500
          cudaLaunchKernelEx(0, 0);
        #endif
        }
    """,
    "guards": """
        __device__ int newest(int v) {
        #if __CUDA_ARCH__ >= 800  // arch-guard
          asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(v));
        #endif
          return v;
        }
        __device__ int with_fallback(int v) {
        #if __CUDA_ARCH__ >= 800
          asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(v));
        #else
          v += 1;
        #endif
          return v;
        }
        #if CUDART_VERSION >= 11020
        void pooled(void **p) { cudaMallocAsync(p, 4, 0); }
        #endif
        #if defined(CUBLAS_VERSION) && CUBLAS_VERSION >= 11000
        int newer_blas;
        #endif
        #if CUDART_VERSION >= 4000
        void pin(void *p) { cudaHostRegister(p, 4, 0); }
        #endif
        #define IS_FAST (__CUDA_ARCH__ >= 700)  // no-twin-name
        #if IS_FAST
        __device__ int fast;
        #endif
        #if __CUDA_ARCH__ >= SET_BY_THE_BUILD  // arch-guard
        __device__ int unknown;
        #endif
        #ifndef __HIP_PLATFORM_AMD__
        #include <cudnn.h>
        #endif
    """,
    "no equivalent": """
        #include <cuda/ptx>  // no-twin-header
        #include <helper_cuda.h>  // no-twin-header
        #include <omp.h>  // openmp-runtime
        #define NEVER_USED (CUDART_VERSION / 1000)
        struct Layer {
          cudnnHandle_t handle;  // no-twin-library
          cudnnTensorDescriptor_t tensor;
        };
        void cudaMyOwn() { puts("cudaLaunchKernelEx cudnnCreate"); }
        __device__ void stop() { __prof_trigger(1); }  // no-twin-name
        void launch() { cudaLaunchKernelEx(0, 0); }  // no-twin-name
        #define RT(call) cuda##call
        void pasted() { RT(StreamGetId(0, 0)); }  // pasted-name
        __global__ void __cluster_dims__(2, 1, 1) paired() {}  // no-twin-name
        __global__ void __block_size__((64, 1, 1)) sized() {}  // no-twin-name
        __global__ void __maxnreg__(32) lean() {}
        __nv_fp8_e4m3 weight;
        cudaDataType_t packed = CUDA_R_8F_E4M3;  // fp8-format
        void scale() { __nv_cvt_float_to_e8m0(1, __NV_NOSAT, cudaRoundZero); }  // unknown-name
    """,
    "warps beside a 64-bit mask": """
        __global__ void mixed(int *out, volatile int *v, int *lock) {
          out[threadIdx.x / warpSize] = 0;
          out[threadIdx.x >> 5] = 1;
          out[0] = __shfl_sync(0xffffffff, 1, 0);  // warp-shuffle
        #pragma nounroll
          __ballot_sync(0xffffffff, 1);  // warp-vote
        #define SWAP __shfl_xor_sync  // warp-shuffle
          out[2] = __shfl_sync(0xffffffffffffffffull, 1, 0);
          v[threadIdx.x] += v[threadIdx.x + 16];  // warp-lockstep
          while (atomicCAS(lock, 0, 1) != 0) {}  // warp-lockstep
          cub::WarpReduce<int> unsized;
          cub::WarpReduce<int, 16> sized;
        }
    """,
    "groups": """
        #include <cooperative_groups.h>
        namespace cg = cooperative_groups;
        __global__ void k(float4 *in) {
          auto tile = cg::tiled_partition<32>(cg::this_thread_block());
          float4 whole = in[0];
          whole.x = tile.shfl_xor(whole.x, 1);
          whole = tile.shfl_xor(whole, 1);
          cg::labeled_partition(tile, 1);
          cg::this_cluster();  // cooperative-group
          cg::tiled_partition<128>(cg::this_thread_block());  // cooperative-group
        }
    """,
    "the device": """
        __device__ int counter;
        __managed__ int best;
        __global__ void __launch_bounds__(256, 4) a() { atomicMax(&counter, 1); }
        __global__ void __launch_bounds__(256) b() { atomicMax(&best, 1); }  // managed-atomic
        __global__ void parent() {
          child<int>  // device-launch
              <<<1, 1>>>();
        }
        bool choose(cudaDeviceProp p) {
          if (p.major < 2) return false;
          if ((p.major << 4) + p.minor < 0x35) return false;
          cudaFuncSetAttribute(a, cudaFuncAttributeMaxDynamicSharedMemorySize, 48 * 1024);
          cudaFuncSetAttribute(  // large-shared-memory
              a, cudaFuncAttributeMaxDynamicSharedMemorySize, 96 * 1024);
          if (p.major * 100 + p.minor * 10 >= 120) return true;
          return p.major * 10 + p.minor >= 80;
        }
        size_t budget(cudaDeviceProp p) {
          return p.major >= 9 ? 200 * 1024 : 48 * 1024;  // compute-capability
        }
        void planes(int count) {
          const int two = 2;
          int fixed[two] = {0};
          int varying[count] = {1};  // variable-length-array
        }
    """,
    "the driver": """
        void load(CUmodule module, CUdeviceptr first) {
          cuModuleLoad(&module, "kernels.ptx");  // runtime-compilation
          dlopen("libcuda.so.1", 2);  // symbol-lookup
          dlopen("libm.so", 2);
          cuCtxCreate(&context, 0, device);
          cuCtxCreate(&context, nullptr, 0, device);  // argument-count
          cublasSscal(4, 2.0f, x, 1);  // argument-count
          cudaGaugeField(erfinv(0.5));  // host-math
          use((char *)first + 4);
          use(first + 4);  // handle-arithmetic
        }
        void check(cudaError_t error) { exit(1); }
        void check(CUresult error) { throw error; }  // merged-overload
        void check(int error) {}
    """,
    "ported by hand": """
        #ifndef USE_ROCM
        #include <cuda/std/type_traits>
        #else
        namespace cuda { namespace std = ::std; }
        #endif
        cuda::std::true_type yes;
        void reserve(void *kernel, int size) {
        #ifdef USE_ROCM
          cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, size);
        #endif
        }
    """,
    "operators": """
        __device__ float2 operator*(float2 a, float2 b) {  // vector-operator
          return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
        }
        __device__ float2 operator+(float2 a, float real) {  // vector-operator
          return make_float2(a.x + real, a.y);
        }
        __device__ int2 operator*(int2 &a, int2 b) {  // vector-operator
          a.x *= b.x; a.y *= b.y; return a;
        }
        __device__ float2 operator/(float2 a, float2 b) {
          return make_float2(a.x / b.x, a.y / b.y);
        }
    """,
}


@pytest.mark.parametrize("layout", ["hip", "single-source"])
@pytest.mark.parametrize("name", SOURCES)
def test_manual_findings_are_on_the_marked_lines(project, name, layout):
    lines = textwrap.dedent(SOURCES[name]).lstrip("\n").splitlines()
    marks = (re.search(r"// ([a-z0-9-]+)$", line) for line in lines)
    expected = {(number, mark[1]) for number, mark in enumerate(marks, 1) if mark}
    flags = ("--hipify", "builtin", "--layout", layout)
    findings = project.write({"a.cu": SOURCES[name]}).findings(*flags)
    assert {(f["line"], f["rule"]) for f in findings if f["category"] == "manual"} == expected
    project.apply(*flags)
    left = [f["rule"] for f in project.findings(*flags) if f["category"] != "works"]
    assert sorted(left) == sorted(rule for _, rule in expected)


def test_cpp_without_cuda_gets_no_finding(project):
    source = """
        #include <cfloat>
        namespace cuda { int std; }
        struct Version { int major; } v;
        int current(int half) { asm("nop"); return v.major >= 9 ? half % 32 : FLT_MAX; }
        const char *text = "cudaMalloc";  // cudaFree
    """
    assert project.write({"a.cpp": source}).findings("--hipify", "builtin") == []


@pytest.mark.parametrize(
    "code",
    [
        "namespace own { __device__ float atomicMax(float *at, float value) { return value; } }",
        "struct Own { __device__ float atomicMin(float *at, float value) { return value; } };",
        "__device__ long long atomicAdd(long long *at, long long value) { return value; }",
        "struct S { int a; __device__ S() {} __device__ S(int b) : a(b) {} static const int n = 1;"
        " __device__ void set(int b = 0) { a = b; } }; __global__ void k() { __shared__ S s; }",
        "__device__ auto f(float4 a) -> float4 { float4 b{a}, c{0}, d = {}; return b; }",
        "__device__ void f(double a, double *s) { double c; sincos(a, s, &c); }",
        "__device__ void f(float4 v, float4 *p) { float4 a{1.0f-v}, b{p[0]}, d{*p}; }",
        "float4 g(int); __device__ void f() { auto v = g(1); float4 c{g(1)}, d{v}; }",
        "template <class T> __device__ int f(T p, int a, int b) { return p.x<a+1>(b); }",
        "template <class T> __device__ void f(T p, int a) { both(p.size<a, 2>(a)); }",
        "int count(uint3, int); __global__ void k(); void f(uint3 n) { k<<<count(n, 2), 1>>>(); }",
        "void g(dim3 a) {} void g(uint3 a) {} __global__ void k(); void f(uint3 u) { g(u); }",
        "__device__ float4 f() { auto g = []() -> int2 { return {1, 2}; }; return {1, 2, 3, 4}; }",
        "void g(uint3 v); void g(dim3 d) { g(make_uint3(d.x, d.y, d.z)); }",
        "struct A { int2 n; }; struct B { List n; B() : n{1} {} }; void f(Other o) { o.n = {4}; }",
        "struct P { int2 second; }; void f(std::pair<int, Pair> r) { auto [a, b] = r.second; }",
        "int3 n; struct B { List n; }; struct D : B { void f() { n = {1, 2}; } };",
        "float4 f() { struct L { List g() { return {1, 2}; } }; return {1, 2, 3, 4}; }",
        "void f(float3 v) { { auto [v, w] = pair(); v = {1}; } }",
        "struct Ray { float3 o, d; Ray(float3 a, const Ray &b) : o{a}, d{b.d} {} };",
        "struct M : cudaKernelNodeParams { int a; }; cudaFuncAttributes a = {0u}, b{a};",
        "void f(cudaKernelNodeParams a) { cudaKernelNodeParams b{a}; }",
        "void f(int n) { if (n) cudaDeviceSetLimit(cudaLimitPrintfFifoSize, n); }",
        "template <int N> int T<N>::f(typename If<N >= 2, int>::type x) { return x; }",
        "void f(const nv_bfloat16 *in, half *out) { *out = (half)*in++; }",
        "namespace a { char *why(CUresult) {return 0;} } char *why(cudaError_t) { return 0; }",
        "template <class T> __device__ int f(T p, int a) { return p.bits << a >> (a - 1); }",
        "struct Padded : float4 { int a, b; }; __global__ void k() {}",
        "#define XY 1, 2\n__device__ float3 v = {XY, 3};",
        "template <class... T> __device__ float4 f(T... t) { return float4{1, t...}; }",
        "__device__ float4 v = {\n#ifdef A\n1, 2,\n#endif\n#ifndef A\nREST\n#endif\n};",
        "struct B { float3 x, y; }; __device__ void f(B b) { float3 a[2] = {b.x, b.y}, c{b.x}; }",
        "template <class T> __device__ void f(T p, int a) { both(p.x < a, a > (1)); }",
    ],
)
def test_code_that_hip_takes_as_it_is_gets_no_other_fix(project, code):
    project.write({"kernel.cu": code + "\n"})
    assert {finding["rule"] for finding in project.findings("--hipify", "builtin")} == {
        "cuda-source"
    }


@pytest.mark.parametrize(
    ("code", "ported"),
    [
        ("__device__ void f(float *a, int i) { float2 q{a[i + 1] * -1e-3f}; }", "1e-3f, 0};"),
        ("__device__ void f(int i) { float2 q{(float)i}; }", "q{(float)i, 0};"),
        ("constexpr dim3 a(2); constexpr uint3 b = a;", "b = (uint3{a.x, a.y, a.z});"),
        ("__global__ void k() { uint3 b = {blockIdx}; }", "{make_uint3(blockIdx.x, blockIdx.y, "),
        ("struct C { operator float4() const; }; __device__ float4 a{1};", "a{1, 0, 0, 0};"),
        ("template <class T> struct A { int2 n; }; void f(A<int> *a) { a->n = {4}; }", "{4, 0};"),
        ("typedef struct { int2 n; } C; __device__ void f(C *c) { c->n = {4}; }", "{4, 0};"),
        ("typedef struct c { int2 n; } C; void f(C *a) { auto &r = a[1]; r.n = {4}; }", "{4, 0};"),
        ("struct __align__(8) A { int2 n; }; void f(A a) { a.n = {4}; }", "{4, 0};"),
        ("struct A { int2 n; void f(); }; void A::f() { n = {4}; }", "{4, 0};"),
        ("template <class T> __device__ int g(T t) { return t.x<0>(); }", "t.template x<0>()"),
        ("__device__ float4 unsized[] = {0};", "unsized[] = {{}};"),
        ("struct B { float3 x; }; __device__ void f(float2 p) { float2 q{p.x}; }", "q{p.x, 0};"),
        ("#define N max(1, 2)\n__device__ void f() { int3 n = {N, N}; }", "{N, N, 0};"),
        ("__device__ float atomicMin(float *a, float b) noexcept { return b; }", "noexcept __attr"),
    ],
)
def test_a_fix_keeps_the_meaning_of_a_declaration(project, code, ported):
    project.write({"kernel.cu": code + "\n"}).cli("apply", "--hipify", "builtin")
    assert ported in project.read("kernel.hip")
