#include <float.h>  // nvcc includes it by default
