#include <hip/hip_fp16.h>  // the headers of NVIDIA's libraries include it
