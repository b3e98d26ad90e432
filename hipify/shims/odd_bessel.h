// HIP's function gives NaN for large negative arguments.
__device__ inline double cyl_bessel_i1(double x) CUDA_TO_HIP_PREFER {
  return copysign(__ocml_i1_f64(fabs(x)), x);
}
