#include <thrust/system/hip/execution_policy.h>
namespace thrust {
namespace cuda = hip;
namespace cuda_cub = hip;
}
