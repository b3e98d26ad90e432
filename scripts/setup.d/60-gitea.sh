#!/bin/bash
# A real forge, for the tests of `rocm-migrate pr`.
. "$(dirname "$0")/common"
conda_install gitea
