template <class = void>
__host__ __device__ inline unsigned umin(unsigned a, unsigned b) { return a < b ? a : b; }
template <class = void>
__host__ __device__ inline unsigned umax(unsigned a, unsigned b) { return a > b ? a : b; }
template <class = void>
__host__ __device__ inline long long llmin(long long a, long long b) { return a < b ? a : b; }
template <class = void>
__host__ __device__ inline long long llmax(long long a, long long b) { return a > b ? a : b; }
template <class T = unsigned long long>
__host__ __device__ inline T ullmin(unsigned long long a, unsigned long long b) { return a < b ? a : b; }
template <class T = unsigned long long>
__host__ __device__ inline T ullmax(unsigned long long a, unsigned long long b) { return a > b ? a : b; }
