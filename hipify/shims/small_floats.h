// NVIDIA's floats of 8, 6 and 4 bits, converted in software. The bits mean the same on every AMD
// GPU. HIP's own types have other formats on gfx942, and HIP 6 has none of 6 or 4 bits.
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#include <cmath>
#include <limits>
#include <type_traits>

// An earlier port may have defined these names as HIP's FNUZ formats.
#undef __NV_E4M3
#undef __NV_E5M2
#undef __NV_NOSAT
#undef __NV_SATFINITE
#undef __nv_fp8_interpretation_t
#undef __nv_fp8_storage_t
#undef __nv_fp8x2_storage_t
#undef __nv_fp8x4_storage_t
#undef __nv_fp8_e4m3
#undef __nv_fp8_e5m2
#undef __nv_fp8x2_e4m3
#undef __nv_fp8x2_e5m2
#undef __nv_fp8x4_e4m3
#undef __nv_fp8x4_e5m2

typedef unsigned char __nv_fp8_storage_t, __nv_fp6_storage_t, __nv_fp4_storage_t;
typedef unsigned char __nv_fp4x2_storage_t;
typedef unsigned short __nv_fp8x2_storage_t, __nv_fp6x2_storage_t, __nv_fp4x4_storage_t;
typedef unsigned __nv_fp8x4_storage_t, __nv_fp6x4_storage_t;
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
enum __nv_fp6_interpretation_t { __NV_E2M3, __NV_E3M2 };
enum __nv_fp4_interpretation_t { __NV_E2M1 };
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };

namespace cuda_to_hip {
struct SmallFormat {
  int exponent_bits, mantissa_bits;
  unsigned largest;  // the code of the largest finite value
  __host__ __device__ SmallFormat(__nv_fp8_interpretation_t kind)
      : SmallFormat(kind == __NV_E4M3 ? 4 : 5, 8, kind == __NV_E4M3 ? 0x7e : 0x7b) {}
  __host__ __device__ SmallFormat(__nv_fp6_interpretation_t kind)
      : SmallFormat(kind == __NV_E2M3 ? 2 : 3, 6, 0x1f) {}
  __host__ __device__ SmallFormat(__nv_fp4_interpretation_t) : SmallFormat(2, 4, 0x7) {}
  __host__ __device__ SmallFormat(int exponent, int bits, unsigned last)
      : exponent_bits(exponent), mantissa_bits(bits - 1 - exponent), largest(last) {}

  __host__ __device__ unsigned sign() const { return 1u << (exponent_bits + mantissa_bits); }
  __host__ __device__ int lowest_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  // The distance between two values in a pair, in bits.
  __host__ __device__ int stride() const { return sign() == 8 ? 4 : 8; }

  template <class T>
  __host__ __device__ unsigned encode(T value, __nv_saturation_t saturation = __NV_SATFINITE,
                                      cudaRoundMode mode = cudaRoundNearest) const {
    if (__builtin_isnan(value)) return sign() - 1;  // a format without NaN has its largest here
    const bool is_negative = __builtin_signbit(value);
    const T size = std::fmin(std::fabs(value), (T)1e6);
    int exponent;
    std::frexp(std::fmax(size, std::ldexp((T)1, lowest_exponent())), &exponent);
    const T steps = std::ldexp(size, mantissa_bits - --exponent);
    const bool is_away = mode == (is_negative ? cudaRoundMinInf : cudaRoundPosInf);
    const T whole = mode == cudaRoundNearest ? std::rint(steps)
                    : is_away                ? std::ceil(steps)
                                             : std::floor(steps);
    const unsigned code = ((exponent - lowest_exponent()) << mantissa_bits) + (unsigned)whole;
    const unsigned limit = largest + (saturation == __NV_NOSAT);  // then NaN or infinity
    return (code < limit ? code : limit) | (is_negative ? sign() : 0);
  }
  template <class T> __host__ __device__ unsigned encode(T value, cudaRoundMode mode) const {
    return encode(value, __NV_SATFINITE, mode);
  }
  template <class Pair, class... Mode>
  __host__ __device__ unsigned encode_pair(Pair pair, Mode... mode) const {
    return encode(pair.x, mode...) | encode(pair.y, mode...) << stride();
  }

  __host__ __device__ float decode(unsigned codes, int index = 0) const {
    const unsigned code = codes >> index * stride(), size = code & (sign() - 1);
    const int binade = size >> mantissa_bits ? (size >> mantissa_bits) - 1 : 0;
    if (size > largest + (exponent_bits == 5)) return __builtin_nanf("");
    const float value = size > largest ? __builtin_inff()
                                       : std::ldexp((float)(size - (binade << mantissa_bits)),
                                                    binade + lowest_exponent() - mantissa_bits);
    return code & sign() ? -value : value;
  }
  __host__ __device__ __half_raw decode_half(unsigned codes, int index = 0) const {
    const float value = decode(codes, index);
    __half_raw half = __float2half(value);
    if (__builtin_isnan(value)) half.x = 0x7fff;
    return half;
  }
  __host__ __device__ __half2_raw decode_halves(unsigned codes) const {
    return __half2(__half(decode_half(codes, 0)), __half(decode_half(codes, 1)));
  }
};

// The value as a float or a double, or a pair as a float2 or a double2.
__host__ __device__ inline double widen(double x) { return x; }
__host__ __device__ inline float widen(__half x) { return __half2float(x); }
__host__ __device__ inline float widen(__hip_bfloat16 x) { return __bfloat162float(x); }
template <class T, class = typename std::enable_if<std::is_arithmetic<T>::value>::type>
__host__ __device__ inline float widen(T x) {
  return (float)x;
}
__host__ __device__ inline double2 widen(double2 x) { return x; }
__host__ __device__ inline float2 widen(float2 x) { return x; }
__host__ __device__ inline float2 widen(__half2 x) {
  return make_float2(__low2float(x), __high2float(x));
}
__host__ __device__ inline float2 widen(__hip_bfloat162 x) { return __bfloat1622float2(x); }

template <class Kind, Kind kind> struct SmallFloat {
  unsigned char __x;
  SmallFloat() = default;
  template <class T, class = decltype(+widen(std::declval<T>()))>
  __host__ __device__ explicit SmallFloat(T value) : __x(SmallFormat(kind).encode(widen(value))) {}
  __host__ __device__ explicit operator float() const { return SmallFormat(kind).decode(__x); }
  __host__ __device__ explicit operator double() const { return (float)*this; }
  __host__ __device__ explicit operator bool() const { return (float)*this != 0; }
  __host__ __device__ explicit operator __half() const {
    return SmallFormat(kind).decode_half(__x);
  }
  __host__ __device__ explicit operator __hip_bfloat16() const {
    return __float2bfloat16((float)*this);
  }
  // It saturates. NaN gives 0, or just the top bit in a type of 64 bits.
  template <class T, class = typename std::enable_if<std::is_integral<T>::value>::type>
  __host__ __device__ explicit operator T() const {
    const float value = (float)*this;
    constexpr T low = (std::numeric_limits<T>::min)(), high = (std::numeric_limits<T>::max)();
    if (__builtin_isnan(value)) return sizeof(T) == 8 ? (T)(1ull << 63) : 0;
    return value <= (float)low ? low : value >= (float)high ? high : (T)value;
  }
};
template <class Kind, Kind kind, class Storage> struct SmallPair {
  Storage __x;
  SmallPair() = default;
  template <class T, class = decltype(widen(std::declval<T>()).y)>
  __host__ __device__ explicit SmallPair(T pair) : __x(SmallFormat(kind).encode_pair(widen(pair))) {}
  __host__ __device__ explicit operator __half2() const {
    return SmallFormat(kind).decode_halves(__x);
  }
  __host__ __device__ explicit operator float2() const {
    return make_float2(SmallFormat(kind).decode(__x, 0), SmallFormat(kind).decode(__x, 1));
  }
};
template <class Kind, Kind kind, class Storage> struct SmallQuad {
  Storage __x;
  SmallQuad() = default;
  template <class Pair>
  __host__ __device__ explicit SmallQuad(Pair low, Pair high)
      : __x(SmallFormat(kind).encode_pair(widen(low)) |
            SmallFormat(kind).encode_pair(widen(high)) << 4 * sizeof(Storage)) {}
  __host__ __device__ explicit SmallQuad(float4 v)
      : SmallQuad(make_float2(v.x, v.y), make_float2(v.z, v.w)) {}
  __host__ __device__ explicit SmallQuad(double4 v)
      : SmallQuad(make_double2(v.x, v.y), make_double2(v.z, v.w)) {}
  __host__ __device__ explicit operator float4() const {
    const SmallFormat format(kind);
    return make_float4(format.decode(__x, 0), format.decode(__x, 1), format.decode(__x, 2),
                       format.decode(__x, 3));
  }
};
}  // namespace cuda_to_hip

#define CUDA_TO_HIP_SMALL_TYPE(name, Base, ...)  \
  struct name : cuda_to_hip::Base<__VA_ARGS__> { \
    using Base::Base;                            \
  };
#define CUDA_TO_HIP_SMALL_TYPES(fp, name, kind)                                                   \
  CUDA_TO_HIP_SMALL_TYPE(fp##_##name, SmallFloat, fp##_interpretation_t, kind)                    \
  CUDA_TO_HIP_SMALL_TYPE(fp##x2_##name, SmallPair, fp##_interpretation_t, kind, fp##x2_storage_t) \
  CUDA_TO_HIP_SMALL_TYPE(fp##x4_##name, SmallQuad, fp##_interpretation_t, kind, fp##x4_storage_t)
CUDA_TO_HIP_SMALL_TYPES(__nv_fp8, e4m3, __NV_E4M3)
CUDA_TO_HIP_SMALL_TYPES(__nv_fp8, e5m2, __NV_E5M2)
CUDA_TO_HIP_SMALL_TYPES(__nv_fp6, e2m3, __NV_E2M3)
CUDA_TO_HIP_SMALL_TYPES(__nv_fp6, e3m2, __NV_E3M2)
CUDA_TO_HIP_SMALL_TYPES(__nv_fp4, e2m1, __NV_E2M1)
#undef CUDA_TO_HIP_SMALL_TYPES
#undef CUDA_TO_HIP_SMALL_TYPE

// The conversions to 8 bits take a saturation before the format, and the others a rounding after it.
#define CUDA_TO_HIP_ENCODER(from, Raw, Value, x2, encode)                                         \
  __host__ __device__ inline __nv_fp8##x2##_storage_t __nv_cvt_##from##_to_fp8##x2(               \
      Raw x, __nv_saturation_t saturation, __nv_fp8_interpretation_t kind) {                      \
    return cuda_to_hip::SmallFormat(kind).encode(cuda_to_hip::widen(Value(x)), saturation);       \
  }                                                                                               \
  __host__ __device__ inline __nv_fp6##x2##_storage_t __nv_cvt_##from##_to_fp6##x2(               \
      Raw x, __nv_fp6_interpretation_t kind, cudaRoundMode mode) {                                \
    return cuda_to_hip::SmallFormat(kind).encode(cuda_to_hip::widen(Value(x)), mode);             \
  }                                                                                               \
  __host__ __device__ inline __nv_fp4##x2##_storage_t __nv_cvt_##from##_to_fp4##x2(               \
      Raw x, __nv_fp4_interpretation_t kind, cudaRoundMode mode) {                                \
    return cuda_to_hip::SmallFormat(kind).encode(cuda_to_hip::widen(Value(x)), mode);             \
  }
CUDA_TO_HIP_ENCODER(float, float, float, , encode)
CUDA_TO_HIP_ENCODER(double, double, double, , encode)
CUDA_TO_HIP_ENCODER(halfraw, __half_raw, __half, , encode)
CUDA_TO_HIP_ENCODER(bfloat16raw, __hip_bfloat16_raw, __hip_bfloat16, , encode)
CUDA_TO_HIP_ENCODER(float2, float2, float2, x2, encode_pair)
CUDA_TO_HIP_ENCODER(double2, double2, double2, x2, encode_pair)
CUDA_TO_HIP_ENCODER(halfraw2, __half2_raw, __half2, x2, encode_pair)
CUDA_TO_HIP_ENCODER(bfloat16raw2, __hip_bfloat162_raw, __hip_bfloat162, x2, encode_pair)
#undef CUDA_TO_HIP_ENCODER

#define CUDA_TO_HIP_DECODERS(fp)                                                 \
  __host__ __device__ inline __half_raw __nv_cvt_##fp##_to_halfraw(              \
      __nv_##fp##_storage_t code, __nv_##fp##_interpretation_t kind) {           \
    return cuda_to_hip::SmallFormat(kind).decode_half(code);                     \
  }                                                                              \
  __host__ __device__ inline __half2_raw __nv_cvt_##fp##x2_to_halfraw2(          \
      __nv_##fp##x2_storage_t codes, __nv_##fp##_interpretation_t kind) {        \
    return cuda_to_hip::SmallFormat(kind).decode_halves(codes);                  \
  }
CUDA_TO_HIP_DECODERS(fp8)
CUDA_TO_HIP_DECODERS(fp6)
CUDA_TO_HIP_DECODERS(fp4)
#undef CUDA_TO_HIP_DECODERS
