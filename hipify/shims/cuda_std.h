// clang lets device code call the constexpr functions of the standard library, and std::complex.
namespace std {}
namespace cuda {
namespace std {
using namespace ::std;
}
}  // namespace cuda
