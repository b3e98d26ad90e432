"""cuBLASLt calls that set a matrix product's scale type to the one that it was created with."""

import re

from rocm_migrate.hipify.analysis.project_file import ProjectFile
from rocm_migrate.languages.cpp.tokens import Call

ATTRIBUTE = "CUBLASLT_MATMUL_DESC_SCALE_TYPE"


def repeated_scale_types(source: ProjectFile) -> list[Call]:
    cpp = source.cpp
    if ATTRIBUTE not in cpp.names:
        return []
    calls = filter(None, map(cpp.call, cpp.find(["cublasLtMatmulDescSetAttribute"])))
    return [call for call in calls if _repeats(source, call)]


def _repeats(source: ProjectFile, call: Call) -> bool:
    function, texts = source.function_at(call.close), [a.text for a in call.arguments]
    if not function or len(texts) != 4 or texts[1] != ATTRIBUTE:
        return False
    earlier = source.cpp.masked[function.body.start : call.name.start]
    product, variable = re.escape(texts[0]), texts[2].lstrip("& ")
    created = re.findall(rf"DescCreate\s*\(\s*&\s*{product}\s*,[^,;]*,\s*(\w+)\s*\)", earlier)
    values = re.findall(rf"\b{re.escape(variable)}\s*=(?!=)\s*([^;]*);", earlier)
    is_set_once = len(values) == 1 and function.body.text.count(ATTRIBUTE) == 1
    return is_set_once and created in ([variable], values)
