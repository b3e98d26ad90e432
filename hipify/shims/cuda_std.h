// clang lets device code call the constexpr functions of the standard library, and std::complex.
namespace std {}
namespace cuda {
namespace std {
using namespace ::std;
struct identity {  // the standard library has it only from C++20
  template <class T> constexpr T &&operator()(T &&value) const { return static_cast<T &&>(value); }
};
}
}  // namespace cuda
