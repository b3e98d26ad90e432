"""Patterns for the names of requirements files, Dockerfiles and scripts."""

from rocm_migrate.api import PythonSource, Source, TextFile, matches_globs

REQUIREMENTS = (
    *(
        f"{stem}.{suffix}"
        for stem in ("*requir*ment*", "requirements/*")
        for suffix in ("txt", "in")
    ),
    *("*requirements*.pip", "req.txt", "req[-_]*.txt", "*reqs*.txt", "*constraints*.txt"),
)
MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py", "pipfile")
YAML = ("*.yml", "*.yaml")
SHELL_SCRIPTS = tuple(f"*.{suffix}" for suffix in "sh bash zsh slurm sbatch job pbs sub".split())
# Files that contain commands to run.
SCRIPTS = (
    *SHELL_SCRIPTS,
    *YAML,
    *("*.bat", "*.cmd", "*.ps1", "makefile", "justfile", "jenkinsfile", "*devcontainer.json"),
    *("*.def", "singularity", "*.ipynb"),
)


class ScriptSource(Source):
    """Reads a script as text, and reads only the code cells of a notebook."""

    @classmethod
    def model_for(cls, path: str) -> type[Source]:
        return PythonSource.model_for(path) if matches_globs(path, ["*.ipynb"]) else TextFile
