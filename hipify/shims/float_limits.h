#include <float.h>  // nvcc brings it in unasked
