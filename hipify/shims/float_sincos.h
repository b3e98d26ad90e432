// HIP has these only for double.
template <class = void> __device__ inline void sincos(float a, float *sine, float *cosine) {
  sincosf(a, sine, cosine);
}
template <class = void> __device__ inline void sincospi(float a, float *sine, float *cosine) {
  sincospif(a, sine, cosine);
}
template <class = void> __host__ inline void sincos(float a, float *sine, float *cosine) {
  sincosf(a, sine, cosine);
}
