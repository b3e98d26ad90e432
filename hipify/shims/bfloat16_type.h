#include <hip/hip_bf16.h>  // the headers of NVIDIA's libraries include it
