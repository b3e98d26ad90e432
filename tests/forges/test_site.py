"""From a remote's URL to its forge. Nothing here opens a connection."""

import os

import pytest

from rocm_migrate.errors import MigrateError
from rocm_migrate.forges.address import Address
from rocm_migrate.forges.site import locate

GITHUB = "github https://api.github.com https://github.com acme/model"


@pytest.mark.parametrize(
    ("url", "forge", "api_url", "expected"),
    [
        ("https://github.com/acme/model", None, None, GITHUB),
        ("https://me:secret@www.GitHub.com:443/acme/model.git/", None, None, GITHUB),
        ("git@github.com:acme/model.git", None, None, GITHUB),
        ("ssh://git@ssh.github.com:443/acme/model.git", None, None, GITHUB),
        (r"C:\mirrors\acme\model.git", None, "https://api.github.com", GITHUB),
        (
            "acme@acme.ghe.com:a/b.git",
            None,
            None,
            "github https://api.acme.ghe.com https://acme.ghe.com a/b",
        ),
        (
            "ssh://git@git.test:2222/a/b",
            "github",
            None,
            "github https://git.test/api/v3 https://git.test a/b",
        ),
        (
            "git@gitlab.com:a/b/c.git",
            None,
            None,
            "gitlab https://gitlab.com/api/v4 https://gitlab.com a/b/c",
        ),
        (
            "http://git.test/lab/a/b/c.git",
            None,
            "http://git.test/lab/api/v4/",
            "gitlab http://git.test/lab/api/v4 http://git.test/lab a/b/c",
        ),
        (
            "https://codeberg.org/a/b",
            None,
            None,
            "gitea https://codeberg.org/api/v1 https://codeberg.org a/b",
        ),
        (
            "http://[::1]:3000/tea/a/b.git",
            "gitea",
            None,
            "gitea http://[::1]:3000/tea/api/v1 http://[::1]:3000/tea a/b",
        ),
    ],
)
def test_the_forge_and_repository_come_from_the_remote(url, forge, api_url, expected):
    address = Address.parse(url)
    site = locate(address, forge, api_url)
    found = site.kind.name, site.api_url, site.web_url, site.repository_path(address)
    assert " ".join(found) == expected


def test_a_token_does_not_travel_in_the_clear_by_default():
    with pytest.raises(MigrateError, match="not encrypted"):
        locate(Address.parse("http://git.test/a/b"), "gitea", None)


def test_the_order_of_githubs_tokens(monkeypatch):
    site = locate(Address.parse("git@github.com:a/b"), None, None)
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "for-another-server")
    monkeypatch.setenv("GITHUB_TOKEN", "second\r\n")
    monkeypatch.setenv("GH_TOKEN", "")
    assert site.token().secret == "second"
    monkeypatch.setenv("GH_TOKEN", "first")
    assert site.token().secret == "first" and "first" not in repr(site.token())


def test_an_ssh_alias_is_looked_up(tmp_path, monkeypatch):
    ssh = tmp_path / "ssh"
    ssh.write_text('#!/bin/sh\n[ "$*" = "-G work" ] && printf "user git\\nhostname github.com\\n"')
    ssh.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert Address.parse("work:a/b").without_alias().host == "github.com"
