#!/bin/bash
# A browser for the HTML report, and the linter of GitHub workflows.
. "$(dirname "$0")/common"
command -v chromium >/dev/null || apt_install chromium fonts-dejavu-core
conda_install actionlint shellcheck
