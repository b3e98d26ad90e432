"""All that a rule may import from the engine. `docs/writing-rules.md` is the guide."""

from rocm_migrate.embedding.contents import helper_sources
from rocm_migrate.embedding.embedding import HelperCopy, helper_need
from rocm_migrate.embedding.rules import PYTHON_FILES, python_rule
from rocm_migrate.embedding.source import PythonSource
from rocm_migrate.engine import paths
from rocm_migrate.engine.companions import (
    Companion,
    FileState,
    GeneratedFile,
    Step,
    file_state,
)
from rocm_migrate.engine.edits import Edit, Span, apply_edits, outermost
from rocm_migrate.engine.findings import Category, Concern, Finding, Fix, Need, Requirement, Safety
from rocm_migrate.engine.generated import is_edited, is_generated, stamp
from rocm_migrate.engine.notes import Note
from rocm_migrate.engine.paths import matches_globs
from rocm_migrate.engine.plan import Planner
from rocm_migrate.engine.project import Project
from rocm_migrate.engine.registry import all_rules, selected_rules
from rocm_migrate.engine.routing import RuleSet, rule_set
from rocm_migrate.engine.rules import Rule, Trigger, Words, blaming, file_rule, name_of
from rocm_migrate.engine.source import FileHead, Place, Source
from rocm_migrate.engine.suppression import unsilenced
from rocm_migrate.errors import MigrateError, UnreadableSource
from rocm_migrate.languages.cmake import CMAKE_FILES, CMakeFile
from rocm_migrate.languages.make import MAKEFILES, Makefile
from rocm_migrate.languages.python.modules import modules_imported_by, modules_in
from rocm_migrate.languages.python.names import (
    MASKED_ASYNC,
    Imported,
    Variable,
    dotted_name,
    imported_by,
)
from rocm_migrate.languages.python.parsing import is_python
from rocm_migrate.languages.text import TextFile
from rocm_migrate.settings import Settings
from rocm_migrate.system.text import parse_toml

# Rule packs that were written for the first release use these names.
Twin = FileState
twin_state = file_state

__all__ = [
    "CMAKE_FILES",
    "MAKEFILES",
    "MASKED_ASYNC",
    "PYTHON_FILES",
    "CMakeFile",
    "Category",
    "Companion",
    "Concern",
    "Edit",
    "FileHead",
    "FileState",
    "Finding",
    "Fix",
    "GeneratedFile",
    "HelperCopy",
    "Imported",
    "Makefile",
    "MigrateError",
    "Need",
    "Note",
    "Place",
    "Planner",
    "Project",
    "PythonSource",
    "Requirement",
    "Rule",
    "RuleSet",
    "Safety",
    "Settings",
    "Source",
    "Span",
    "Step",
    "TextFile",
    "Trigger",
    "Twin",
    "UnreadableSource",
    "Variable",
    "Words",
    "all_rules",
    "apply_edits",
    "blaming",
    "dotted_name",
    "file_rule",
    "file_state",
    "helper_need",
    "helper_sources",
    "imported_by",
    "is_edited",
    "is_generated",
    "is_python",
    "matches_globs",
    "modules_imported_by",
    "modules_in",
    "name_of",
    "outermost",
    "parse_toml",
    "paths",
    "python_rule",
    "rule_set",
    "selected_rules",
    "stamp",
    "twin_state",
    "unsilenced",
]
