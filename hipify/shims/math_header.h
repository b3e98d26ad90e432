#include <math.h>  // for isnan and the like on the host, as nvcc has them
