#!/usr/bin/env bash
# Docker Compose reads back the generated overrides. It needs no Docker daemon for that.
source "$(dirname "$0")/common"
conda_install docker-compose
