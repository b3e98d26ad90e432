"""Eigen's iterative eigenvalue solver calls host functions, which hipcc refuses in device code.

```diff
project.cu:
  __device__ void project(Eigen::Matrix<double, 9, 9> &matrix) {
!   Eigen::SelfAdjointEigenSolver<Eigen::Matrix<double, 9, 9>> solver(matrix);
  }
```

nvcc only warns of those calls. This was seen with Eigen 3.4. Matrices of two or three rows have a
closed form, and are not reported.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_SMALL = re.compile(r"Matrix[23][fd]|,\s*[23]\s*,\s*[23]\b")
_MATRIX_TYPE = r"\bSelfAdjointEigenSolver\s*<[^;(){}]{0,200}>"


@kernel_rule(trigger="SelfAdjointEigenSolver")
def eigen_solver(source: CudaSource) -> Iterator[Finding]:
    for solver in source.search(_MATRIX_TYPE):
        function = source.function_at(solver.start)
        is_iterative = function and "computeDirect" not in function.body.text
        if function and function.is_device_code and is_iterative and not _SMALL.search(solver.text):
            yield source.manual(
                solver,
                "This solver calls host functions, so hipcc refuses it in device code. Use a "
                "solver that is written for the device, such as a Jacobi iteration.",
            )
