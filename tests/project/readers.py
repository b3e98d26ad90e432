"""Reads generated files back with the parsers of the tools that they are for."""

import json

import dockerfile
from pip._internal.network.session import PipSession
from pip._internal.req.constructors import install_req_from_parsed_requirement
from pip._internal.req.req_file import get_line_parser, parse_requirements, preprocess

from tests.support import require_tool, run


def requirements(project, path):
    """What pip would install, includes followed."""
    parsed = parse_requirements(str(project.root / path), session=PipSession())
    wanted = (install_req_from_parsed_requirement(each) for each in parsed if not each.constraint)
    return [f"{each.req}; {each.markers}" if each.markers else str(each.req) for each in wanted]


def indexes(project, path):
    options = (get_line_parser(None)(line)[1] for _, line in preprocess(project.read(path)))
    return [url for each in options for url in (*each.extra_index_urls, *each.find_links)]


def instructions(project, path):
    parsed = dockerfile.parse_string(project.read(path))
    return [" ".join(" ".join([c.cmd.upper(), *c.flags, *c.value]).split()) for c in parsed]


def services(project, *paths):
    files = [word for path in paths for word in ("-f", path)]
    command = [require_tool("docker-compose"), *files, "config", "--format", "json"]
    return json.loads(run(*command, cwd=project.root).stdout)["services"]


def summary(project, *arguments):
    findings = project.findings("--select", "project", *arguments)
    return [(finding["line"], finding["category"]) for finding in findings]
