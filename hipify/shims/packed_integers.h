// Arithmetic on the two halves, or the four bytes, of a word.
#define CUDA_TO_HIP_PACKED(name, Part, result)                           \
  template <class = void>                                                \
  __host__ __device__ inline unsigned name(unsigned x, unsigned y) {     \
    const int bits = 8 * sizeof(Part), all = (1 << bits) - 1;            \
    const int low = (Part)-1 < 0 ? -(all / 2) - 1 : 0, high = low + all; \
    unsigned packed = 0;                                                 \
    for (int bit = 0; bit < 32; bit += bits) {                           \
      const int a = (Part)(x >> bit), b = (Part)(y >> bit);              \
      packed |= (unsigned)((result) & all) << bit;                       \
    }                                                                    \
    return (void)high, packed;                                           \
  }
#define CUDA_TO_HIP_BOTH(if_signed, if_unsigned, result)         \
  CUDA_TO_HIP_PACKED(__v##if_signed##2, short, result)           \
  CUDA_TO_HIP_PACKED(__v##if_signed##4, signed char, result)     \
  CUDA_TO_HIP_PACKED(__v##if_unsigned##2, unsigned short, result) \
  CUDA_TO_HIP_PACKED(__v##if_unsigned##4, unsigned char, result)
CUDA_TO_HIP_BOTH(mins, minu, a < b ? a : b)
CUDA_TO_HIP_BOTH(maxs, maxu, a > b ? a : b)
CUDA_TO_HIP_BOTH(absdiffs, absdiffu, a > b ? a - b : b - a)
CUDA_TO_HIP_BOTH(addss, addus, a + b < low ? low : a + b > high ? high : a + b)
CUDA_TO_HIP_BOTH(subss, subus, a - b < low ? low : a - b > high ? high : a - b)
CUDA_TO_HIP_BOTH(cmplts, cmpltu, -(a < b))
CUDA_TO_HIP_BOTH(cmples, cmpleu, -(a <= b))
CUDA_TO_HIP_BOTH(cmpgts, cmpgtu, -(a > b))
CUDA_TO_HIP_BOTH(cmpges, cmpgeu, -(a >= b))
CUDA_TO_HIP_PACKED(__vadd2, short, a + b)
CUDA_TO_HIP_PACKED(__vadd4, signed char, a + b)
CUDA_TO_HIP_PACKED(__vsub2, short, a - b)
CUDA_TO_HIP_PACKED(__vsub4, signed char, a - b)
CUDA_TO_HIP_PACKED(__vcmpeq2, short, -(a == b))
CUDA_TO_HIP_PACKED(__vcmpeq4, signed char, -(a == b))
CUDA_TO_HIP_PACKED(__vcmpne2, short, -(a != b))
CUDA_TO_HIP_PACKED(__vcmpne4, signed char, -(a != b))
#undef CUDA_TO_HIP_BOTH
#undef CUDA_TO_HIP_PACKED
