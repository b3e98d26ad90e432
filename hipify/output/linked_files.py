"""A source that a build reaches through a symbolic link looks for its includes beside the link."""

import posixpath
from collections.abc import Iterable, Iterator

from rocm_migrate.api import Concern, GeneratedFile, paths, stamp
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.output.source_distribution import package_folder


def forwarding_headers(source: CudaSource, generated: Iterable[str]) -> Iterator[GeneratedFile]:
    """The headers that lead from each link to these generated ones, where they are missing."""
    for header in generated if source.path in source.project.links else ():
        for link, path in _beside_links(source, header):
            if not _leaves_package(source, path, header) and not source.project.is_taken(path):
                body = f'#include "{paths.relative(header, paths.parent(path))}"\n'.encode()
                origin = f"the link {paths.last_part(link)}"
                content = stamp(body, origin=origin, source=body, comment="//")
                yield GeneratedFile(path, content, Concern.KERNELS)


def copies_of(source: CudaSource, header: str) -> list[str]:
    """Where a link needs a header's own text, as its Python package ships without the original."""
    found = (path for _, path in _beside_links(source, header))
    return [path for path in found if _leaves_package(source, path, header)]


def _beside_links(source: CudaSource, header: str) -> Iterator[tuple[str, str]]:
    """Each link, and where the source's include of `header` leads from there if that differs."""
    for link in source.project.links.get(source.path, ()):
        written = paths.relative(header, source.folder)
        path = posixpath.normpath(paths.join(paths.parent(link), written))
        if path != header:
            yield link, path


def _leaves_package(source: CudaSource, path: str, header: str) -> bool:
    folder = package_folder(source.project, path)
    return folder is not None and not paths.is_within(header, folder)
