"""A source that a build reaches through a symbolic link looks for its includes beside the link."""

import posixpath
from collections.abc import Iterable, Iterator

from rocm_migrate.api import Concern, GeneratedFile, paths, stamp
from rocm_migrate.hipify.analysis.source import CudaSource


def forwarding_headers(source: CudaSource, generated: Iterable[str]) -> Iterator[GeneratedFile]:
    """The headers that lead from each link to these generated ones, where they are missing."""
    project = source.project
    for header in generated if source.path in project.links else ():
        for link in project.links[source.path]:
            written = paths.relative(header, source.folder)
            path = posixpath.normpath(paths.join(paths.parent(link), written))
            body = f'#include "{paths.relative(header, paths.parent(path))}"\n'.encode()
            if path != header and not project.is_taken(path):
                origin = f"the link {paths.last_part(link)}"
                content = stamp(body, origin=origin, source=body, comment="//")
                yield GeneratedFile(path, content, Concern.KERNELS)
