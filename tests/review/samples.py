"""Small projects for the tests of review."""

BRANCH = "rocm-migrate/main"
TRAIN = "import torch\n\nweights = torch.ones(2).cuda()\nprint(weights.sum().item())\n"
WAIT = "import torch\n\ntorch.cuda.synchronize()\n"
BLOCKER = "#include <NvInfer.h>\n"
SMALL = {"train.py": TRAIN, "engine.cpp": BLOCKER}
EVERY_CONCERN = {
    "train.py": TRAIN,
    "infer.py": "import torch\nimport tensorrt as trt\n\nbatch = torch.ones(2).cuda()\n",
    "requirements.txt": "--extra-index-url https://download.pytorch.org/whl/cu121\ntorch\n",
    "kernels/fill.cu": """
        #include <cuda_runtime.h>
        __global__ void fill(float* out) { out[threadIdx.x] = 1; }
        int main() { float* out; cudaMalloc(&out, 4); fill<<<1, 1>>>(out); }
        """,
    "kernels/CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.21)
        project(fill LANGUAGES CXX CUDA)
        add_executable(fill fill.cu)
        """,
}
MARKUP_NAMES = [
    "<img src=x onerror=alert(1)>.cpp",
    "[click](evil.example) **bold**.cpp",
    "@owner #1 `tick` | :smile:.cpp",
    "line\n# heading\n- [x] done.cpp",
    "<!-- rocm-migrate: end of description -->.cpp",
]
MARKUP_CODE = "import torch\nx = torch.ones(1).cuda()  # ``` <b>bold</b> $x$\n"
MARKUP = {**dict.fromkeys(MARKUP_NAMES, BLOCKER), "<i>a b/é.py": MARKUP_CODE}
