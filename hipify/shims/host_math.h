template <class = void> inline double normcdf(double x) { return erfc(-x / sqrt(2.0)) / 2; }
template <class = void> inline float normcdff(float x) { return (float)normcdf((double)x); }
template <class = void> inline double rsqrt(double x) { return 1 / sqrt(x); }
template <class = void> inline float rsqrtf(float x) { return 1 / sqrtf(x); }
template <class = void> inline double rcbrt(double x) { return 1 / cbrt(x); }
template <class = void> inline float rcbrtf(float x) { return 1 / cbrtf(x); }
