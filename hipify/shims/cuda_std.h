// clang lets device code call the constexpr functions of the standard library, and std::complex.
namespace std {}
namespace cuda {
namespace std {
using namespace ::std;
struct identity {  // the standard library has it only from C++20
  // It returns a copy, because rocThrust passes it a temporary.
  template <class T> constexpr T operator()(T value) const { return value; }
};
// Before C++20, device code cannot call the standard library's versions of these.
template <class T> constexpr void swap(T &a, T &b) {
  T first = static_cast<T &&>(a);
  a = static_cast<T &&>(b);
  b = static_cast<T &&>(first);
}
template <class To, class From> constexpr To bit_cast(const From &from) {
  return __builtin_bit_cast(To, from);
}
}
}  // namespace cuda
