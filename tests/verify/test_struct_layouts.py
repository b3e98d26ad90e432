"""Structs that C files and kernels share."""

FILES = {
    "Makefile": "a: main.c k.cu\n\tnvcc -o a main.c k.cu\n",
    "job.h": """
        #include <vector_types.h>
        typedef struct { int count; float4 origin; struct { int2 size; } inner; } Job;
        struct Plain { char tag; double weight; };
    """,
    "main.c": '#include "job.h"\nint main(void) { return sizeof(Job); }\n',
    "k.cu": '#include "job.h"\n__global__ void k(Job *job) { job->count = 1; }\n',
}


def layout_check(report):
    [check] = [check for check in report["checks"] if check["kind"] == "layout"]
    return check


def test_a_struct_with_two_layouts_fails_until_its_fix_is_made(project, compilers, verify):
    compilers("hipcc")
    project.write(FILES)
    error = layout_check(verify("--arch", "gfx1100", "--ignore", "vector-layout", expect=1))[
        "error"
    ]
    assert (
        "Job has size 28 and alignment 4 in main.c, but size 48 and alignment 16"
        in error["message"]
    )
    assert layout_check(verify("--arch", "gfx1100"))["status"] == "passed"
