// Hints for nvcc's optimiser, which do not change results.
#define __maxnreg__(registers)
#define __local_maxnreg__(registers)
#define __nv_pure__
#define __inline_hint__
