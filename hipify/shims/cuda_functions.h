#include <type_traits>
namespace cuda {
// With no type given, these take any two types.
#define CUDA_TO_HIP_CHOICE(name, result)                                             \
  template <class T = void> struct name {                                            \
    constexpr T operator()(const T &a, const T &b) const { return result; }          \
  };                                                                                 \
  template <> struct name<void> {                                                    \
    template <class A, class B>                                                      \
    constexpr ::std::common_type_t<A, B> operator()(const A &a, const B &b) const {  \
      return result;                                                                 \
    }                                                                                \
  };
CUDA_TO_HIP_CHOICE(maximum, a < b ? b : a)
CUDA_TO_HIP_CHOICE(minimum, a < b ? a : b)
#undef CUDA_TO_HIP_CHOICE
template <class A, class B> constexpr ::std::common_type_t<A, B> ceil_div(A a, B b) {
  return a / b + (a % b != 0);
}
template <class A, class B> constexpr ::std::common_type_t<A, B> round_up(A a, B b) {
  return ceil_div(a, b) * b;
}
}  // namespace cuda
