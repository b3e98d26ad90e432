// CUB's helper macros. hipCUB has some of them under other names.
#include <stdio.h>
#include <stdlib.h>
inline hipError_t cuda_to_hip_cub_debug(hipError_t error, const char *file, int line) {
#ifdef CUB_STDERR
  if (error) fprintf(stderr, "HIP error %d [%s, %d]: %s\n", error, file, line, hipGetErrorString(error));
#endif
  return (void)file, (void)line, error;
}
#define CubDebug(error) cuda_to_hip_cub_debug((hipError_t)(error), __FILE__, __LINE__)
#define CubDebugExit(error) if (CubDebug(error)) { exit(1); }
#define CUB_MAX(a, b) ((b) > (a) ? (b) : (a))
#define CUB_MIN(a, b) ((b) < (a) ? (b) : (a))
#define CUB_QUOTIENT_CEILING(x, y) (((x) + (y) - 1) / (y))
#define CUB_ROUND_UP_NEAREST(x, y) (CUB_QUOTIENT_CEILING(x, y) * (y))
#define CUB_ROUND_DOWN_NEAREST(x, y) ((x) / (y) * (y))
