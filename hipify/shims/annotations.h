#define CUDART_CB
#define CUDA_CB
#ifndef __grid_constant__
#define __grid_constant__
#endif
