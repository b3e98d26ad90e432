"""Code that compiles with hipcc and has failed on AMD cards, beside its harmless look-alikes.

A line that ends in `// blocks` or `// advice` must get that kind of finding, and no other may.
"""

import re
import textwrap

import pytest

SOURCES = {
    "cub-sort-bits": """
        void sort(void *t, size_t &n, long *k, long *k2, int *v, int *v2, int c, int first) {
          cub::DoubleBuffer<long> keys(k, k2);
          cub::DoubleBuffer<int> values(v, v2);
          const int zero = 0;
          cub::DeviceRadixSort::SortPairs(t, n, k, k2, v, v2, c, 32, 64);  // blocks
          cub::DeviceRadixSort::SortPairs(t, n, keys, values, c, 8);  // blocks
          cub::DeviceRadixSort::SortKeysDescending(t, n, keys, c, 1, sizeof(long) * 8);  // blocks
          cub::DeviceRadixSort::SortKeys(t, n, k, k2, c, first, 64);  // blocks
          cub::DeviceRadixSort::SortPairs(t, n, keys, values, c, 0, 64, 0);
          cub::DeviceRadixSort::SortPairs(t, n, k, k2, v, v2, c, zero, 32 + c);
          cub::DeviceRadixSort::SortPairs(t, n, k, k2, v, v2, c);
          cub::DeviceRadixSort::SortKeys(t, n, k, k2, c, decomposer_t{});
        }
    """,
    "cub-device-storage": """
        void run(char *pool, size_t n, int *k, int *v, int c) {
          void *inside = &pool[4 * c];
          cub::DoubleBuffer<int> keys(k, v);
          cub::DeviceScan::InclusiveSum(inside, n, k, v, c);  // blocks
          cub::DeviceScan::InclusiveSum(pool + align_up(c), n, k + 1, v, c);
          cub::DeviceRadixSort::SortKeys(nullptr, n, k, k, c);
          cub::DeviceRadixSort::SortPairs(pool, n, k, k, v, v, c);  // advice
          cub::DeviceRadixSort::SortPairs(nullptr, n, k, k, v, v, c);
          cub::DeviceRadixSort::SortPairs(pool, n, k, k, v, v, c);
          cub::DeviceSegmentedRadixSort::SortKeys(pool, n, keys, c, 2, k, v);  // advice
        }
    """,
    "cub-block-storage": """
        typedef cub::BlockReduce<int, 64> Reduce;
        __global__ void racing(int *a) {
          __shared__ typename Reduce::TempStorage storage;
          a[0] = Reduce(storage).Sum(a[2]);
          a[1] = Reduce(storage).Reduce(a[3], cub::Max());  // blocks
        }
        __global__ void separate(int *a) {
          __shared__ Reduce::TempStorage one, other;
          a[0] = Reduce(one).Sum(a[2]);
          a[1] = Reduce(other).Sum(a[3]);
          __syncthreads();
          if (a[4]) a[0] = Reduce(other).Sum(1); else a[1] = Reduce(other).Sum(2);
        }
        union Mixed { BlockSort::TempStorage sort; float keys[256]; };  // advice
        union Steps { BlockSort::TempStorage sort; BlockLoad::TempStorage load; };
    """,
    "missing-return": """
        #define GIVE(x) return x
        float Sim::advance(float h) {  // blocks
          if (h <= 0) return 0;
          step<<<1, 1>>>(h);
          time += h;
        }
        __device__ float3 rotate(float *m) { for (int i = 0; i < 9; i++) { m[i] = 0; } }  // blocks
        int *reserve(int **p) { CHECK(cudaMalloc(p, 4)); *p += 1; }  // blocks
        __device__ int by_case(int k) { switch (k) { case 0: return 1; case 1: return 2; } }
        __device__ int by_macro(int k) { k++; GIVE(k); }
        __device__ int later(int k) { while (true) { k = k + 1; } }
        __device__ float2 braced(float x) { x = 1; return {x, x}; }
        int unsupported(int k) { if (k) return 1; report_and_stop("no"); }
        int never() { throw 1; }
        __global__ void kernel(int *p) { *p = 1; }
        Sim::Sim(int h) { time = h; }
        int main() { cudaFree(0); }
    """,
    "pageable-copy": """
        void copies(char *d, char *pinned, cudaStream_t s, std::vector<char> &kept) {
          for (int i = 0; i < 4; i++) {
            char rows[64];
            cudaMemcpy2DAsync(d, 8, rows, 8, 8, 8, cudaMemcpyHostToDevice, s);  // blocks
          }
          std::vector<char> v(64);
          cudaMemcpy2DAsync(d, 8, v.data(), 8, 8, 8, cudaMemcpyHostToDevice, s);
          cudaMemcpy2DAsync(&v[0], 8, d, 8, 8, 8, cudaMemcpyDeviceToHost, s);  // blocks
          use(v);
          float beta;
          cudaMemcpyAsync(&beta, d, 4, cudaMemcpyDeviceToHost, s);  // advice
          use(beta);
          cudaMemcpyAsync(&beta, d, 4, cudaMemcpyDeviceToHost, s);
          cudaStreamSynchronize(s);
          use(beta);
          auto same = pinned;
          cudaMemcpy2DAsync(d, 8, &same[0], 8, 8, 8, cudaMemcpyHostToDevice, s);
          cudaMemcpy2DAsync(d, 8, pinned, 8, 8, 8, cudaMemcpyHostToDevice, s);
          cudaMemcpy2DAsync(d, 8, kept.data(), 8, 8, 8, cudaMemcpyHostToDevice, s);
        }
    """,
    "device-alloca": """
        __device__ void on_device(int n) { use(alloca(n)); }  // blocks
        void on_host(int n) { use(alloca(n)); }
    """,
    "host-callback": """
        void Queue::done(void *p) { cudaEventDestroy((cudaEvent_t)p); }  // blocks
        void tell(cudaStream_t, cudaError_t e, void *) { puts(cudaGetErrorString(e)); }
        void run(cudaStream_t s, std::shared_ptr<int> held) {
          cudaLaunchHostFunc(s, &Queue::done, 0);
          cudaLaunchHostFunc(s, [](void *p) { cudaFree(p); }, 0);  // blocks
          cudaStreamAddCallback(s, tell, 0, 0);  // advice
        }
    """,
    "quotient-equality": """
        __device__ int one(float a, float b) { float q = __fdividef(a, b); return q == 0.f; }
        __device__ int two(float a) { float q = -__fdividef(a, 3); return a != q; }  // advice
    """,
    "negated-component": """
        __device__ void chosen(float3 &v, int i) {
          if (i == 0) v.x *= -1.f;  // blocks
          else v.y *= -1.f;
        }
        __device__ void whole(float3 &v) { v.x = -v.x; v.y = -v.y; }
        void on_host(float3 &v, int i) { if (i) v.x = -v.x; else v.y = -v.y; }
    """,
    "int8-gemm": """
        void f() {
          cublasGemmEx(h, a, CUDA_R_8I, b, CUDA_R_8I, c, CUDA_R_32F, CUDA_R_32F);  // blocks
          cublasGemmEx(h, a, CUDA_R_8I, b, CUDA_R_8I, c, CUDA_R_32I, CUDA_R_32I);
        }
    """,
    "context-call": """
        void f(CUcontext c, unsigned *n) {
          cuCtxGetApiVersion(c, n);  // blocks
          check(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_L1));  // blocks
          cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_L1);
        }
    """,
    "printf-limit": """
        void f(size_t *n) {
          cudaDeviceGetLimit(n, cudaLimitPrintfFifoSize);  // blocks
          check(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 1 << 24));  // blocks
          cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 1 << 24);
          check(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
        }
    """,
    "row-major-layout": """
        void f() { cublasLtOrder_t order = CUBLASLT_ORDER_ROW; }  // blocks
        bool g(cublasLtOrder_t order) { return order == CUBLASLT_ORDER_ROW; }
    """,
    "dangling-functor": """
        struct A { __device__ const int &operator()(int v) const { return v; } };  // blocks
        struct B { __device__ T &&operator()(T &&v) { return std::forward<T>(v); } };  // advice
        struct C { __device__ const int &operator()(const int &v) const { return v; } };
        struct D { __device__ int &operator()(int i) { return data[i]; } };
    """,
    "partial-mapping": """
        void f() {
          cuMemSetAccess(base + used, more, &access, 1);  // advice
          cuMemSetAccess(base, used + more, &access, 1);
        }
    """,
    "sparse-half": """
        void f() {
          cusparseCreateCoo(&a, n, n, n, r, c, v, I, B, CUDA_R_16F);  // advice
          cusparseCreateCoo(&a, n, n, n, r, c, v, I, B, CUDA_R_32F);
        }
    """,
    "layered-surface": """
        __global__ void f(cudaSurfaceObject_t s) { surf3Dwrite(1.f, s, 0, 0, 1); }
        __global__ void g(cudaSurfaceObject_t s) { surf2DLayeredwrite(1.f, s, 0, 0, 1); }  // blocks
    """,
    "assumed-pitch": """
        void f(void **p, size_t *pitch, int w) { cudaMallocPitch(p, pitch, 4 * w, 8); }  // blocks
        int stride(int w) { return round_up(w, 128); }
    """,
    "eigen-solver": """
        __device__ void f(M m) { Eigen::SelfAdjointEigenSolver<M> solver(m); }  // blocks
        __device__ void g(Matrix3d m) { Eigen::SelfAdjointEigenSolver<Matrix3d> solver(m); }
        void on_host(M m) { Eigen::SelfAdjointEigenSolver<M> solver(m); }
    """,
    "reset-with-fft": """
        void step(cufftHandle *p) { cufftPlan2d(p, 4, 4, CUFFT_C2C); cudaDeviceReset(); }  // advice
        int main() { cudaDeviceReset(); }
    """,
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("rule", SOURCES)
def test_findings_are_on_the_marked_lines(project, rule, newline):
    lines = textwrap.dedent(SOURCES[rule]).lstrip("\n").splitlines()
    marks = (re.search(r"// (blocks|advice)$", line) for line in lines)
    expected = {(number, mark[1] == "blocks") for number, mark in enumerate(marks, 1) if mark}
    project.write({"a.cu": newline.join(lines).encode()})
    findings = project.findings("--hipify", "builtin", "--select", rule)
    assert {(f["line"], f["blocking"]) for f in findings} == expected
