// HIP squares the parts, which overflows for a float above 1e19. CUDA scales them first.
#define CUDA_TO_HIP_COMPLEX(T, f)                                                             \
  __host__ __device__ inline T hipCabs##f(T##2 z) CUDA_TO_HIP_PREFER {                        \
    return hypot##f(z.x, z.y);                                                                \
  }                                                                                           \
  __host__ __device__ inline T##2 hipCdiv##f(T##2 p, T##2 q) CUDA_TO_HIP_PREFER {             \
    const T scale = 1 / fmax##f(fabs##f(q.x), fabs##f(q.y));                                  \
    const T a = p.x * scale, b = p.y * scale, c = q.x * scale, d = q.y * scale;               \
    return make_##T##2((a * c + b * d) / (c * c + d * d), (b * c - a * d) / (c * c + d * d)); \
  }
CUDA_TO_HIP_COMPLEX(float, f)
CUDA_TO_HIP_COMPLEX(double, )
#undef CUDA_TO_HIP_COMPLEX
