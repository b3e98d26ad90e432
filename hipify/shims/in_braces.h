// What CUDA makes of one value in braces: a vector is copied, and a number is followed by zeros.
namespace cuda_to_hip {
template <class T> __host__ __device__ constexpr HIP_vector_type<T, 2> padded(T x, HIP_vector_type<T, 2> *) { return {x, 0}; }
template <class T> __host__ __device__ constexpr HIP_vector_type<T, 3> padded(T x, HIP_vector_type<T, 3> *) { return {x, 0, 0}; }
template <class T> __host__ __device__ constexpr HIP_vector_type<T, 4> padded(T x, HIP_vector_type<T, 4> *) { return {x, 0, 0, 0}; }
template <class Vector> __host__ __device__ constexpr Vector in_braces(const Vector &whole) { return whole; }
template <class Vector> __host__ __device__ constexpr Vector in_braces(decltype(Vector::x) first) {
  return padded(first, static_cast<Vector *>(nullptr));
}
}  // namespace cuda_to_hip
