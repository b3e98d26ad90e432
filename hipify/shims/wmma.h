// WMMA on shuffles, for a warp of 32 lanes on any AMD GPU. It does not use the matrix cores.
// A matrix is cut into tiles of 8 rows, and each group of four lanes holds one row of each tile.
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#include <type_traits>
namespace nvcuda {
namespace wmma {
struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision {
struct tf32;
}
enum layout_t { mem_row_major, mem_col_major };

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {
  static constexpr bool is_a = std::is_same<Use, matrix_a>::value,
                        is_b = std::is_same<Use, matrix_b>::value;
  static constexpr bool is_tf32 = std::is_same<T, precision::tf32>::value;
  using element_type = T;
  using storage_element_type = typename std::conditional<is_tf32, float, T>::type;
  static constexpr int rows = is_b ? K : M, columns = is_a ? K : N;
  enum { num_elements = rows * columns / 32, num_storage_elements = num_elements };
  storage_element_type x[num_elements];

  // Where x[i] is in memory. An accumulator's elements are in the same lanes as on NVIDIA GPUs.
  __device__ static size_t offset(int i, unsigned stride, bool by_rows) {
    const int group = __lane_id() % 32 / 4, member = __lane_id() % 4;
    const int outer = i / (K / 4) * 8 + group, k = i % (K / 4) * 4 + member;
    const size_t row = is_a ? outer : is_b ? k : i / 2 % (M / 8) * 8 + group;
    const size_t column = is_a ? k : is_b ? outer : i / 2 / (M / 8) * 8 + member * 2 + i % 2;
    return by_rows ? row * stride + column : column * stride + row;
  }
  template <class Sum> __device__ Sum of_lane(int i, int lane) const {
    const Sum value = __shfl(widened(x[i]), lane, 32);
    return is_tf32 ? (Sum)__uint_as_float(__float_as_uint(value) & ~0x1fffu) : value;
  }
  __device__ static float widened(__half value) { return __half2float(value); }
  __device__ static float widened(__hip_bfloat16 value) { return __bfloat162float(value); }
  template <class U> __device__ static auto widened(U value) -> decltype(+value) { return +value; }
};

namespace detail {
template <class T, class V> __device__ inline void assign(T &to, V value) { to = (T)value; }
__device__ inline void assign(__half &to, float value) { to = __float2half(value); }
// Other lanes of the warp may have written the memory, or may read it next.
__device__ inline void order_memory() {
  __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
  __builtin_amdgcn_wave_barrier();
}
}  // namespace detail

template <class Use, int M, int N, int K, class T, class Layout, class V>
__device__ inline void fill_fragment(fragment<Use, M, N, K, T, Layout> &to, const V &value) {
  for (auto &element : to.x) detail::assign(element, value);
}
template <class Use, int M, int N, int K, class T, class Layout>
__device__ inline void load_matrix_sync(
    fragment<Use, M, N, K, T, Layout> &to,
    const typename fragment<Use, M, N, K, T, Layout>::storage_element_type *from, unsigned stride,
    layout_t layout = std::is_same<Layout, row_major>::value ? mem_row_major : mem_col_major) {
  detail::order_memory();
#pragma unroll
  for (int i = 0; i < to.num_elements; i++)
    to.x[i] = from[to.offset(i, stride, layout == mem_row_major)];
  detail::order_memory();
}
template <int M, int N, int K, class T>
__device__ inline void store_matrix_sync(T *to, const fragment<accumulator, M, N, K, T> &from,
                                         unsigned stride, layout_t layout) {
  detail::order_memory();
#pragma unroll
  for (int i = 0; i < from.num_elements; i++)
    to[from.offset(i, stride, layout == mem_row_major)] = from.x[i];
  detail::order_memory();
}

// With `saturate`, an integer result is clamped instead of wrapping.
template <int M, int N, int K, class D, class T, class LayoutA, class LayoutB, class C>
__device__ inline void mma_sync(fragment<accumulator, M, N, K, D> &d,
                                const fragment<matrix_a, M, N, K, T, LayoutA> &a,
                                const fragment<matrix_b, M, N, K, T, LayoutB> &b,
                                const fragment<accumulator, M, N, K, C> &c, bool saturate = false) {
  using Sum = decltype(c.widened(c.x[0]));
  const int lane = __lane_id() % 32;
#pragma unroll
  for (int i = 0; i < d.num_elements; i++) {
    const int row_tile = i / 2 % (M / 8), column_tile = i / 2 / (M / 8),
              column = lane % 4 * 2 + i % 2;
    Sum sum = std::is_integral<Sum>::value ? 0 : c.widened(c.x[i]);
#pragma unroll
    for (int k = 0; k < K; k++)
      sum += a.template of_lane<Sum>(row_tile * (K / 4) + k / 4, lane / 4 * 4 + k % 4) *
             b.template of_lane<Sum>(column_tile * (K / 4) + k / 4, column * 4 + k % 4);
    if (std::is_integral<Sum>::value) {
      const long long total = (long long)sum + (long long)c.widened(c.x[i]);
      sum = (int)(saturate && total != (int)total ? (total < 0 ? -0x7fffffff - 1 : 0x7fffffff)
                                                  : total);
    }
    detail::assign(d.x[i], sum);
  }
}

// Rounds to 10 bits of mantissa, with ties away from zero.
__device__ inline float __float_to_tf32(float value) {
  return __builtin_isfinite(value) ? __uint_as_float((__float_as_uint(value) + 0x1000) & ~0x1fffu)
                                   : value;
}
}  // namespace wmma
}  // namespace nvcuda
