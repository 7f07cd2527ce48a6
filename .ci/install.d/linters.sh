#!/usr/bin/env bash
set -euo pipefail
prefix=$HOME/.cache/gorun/lint
[ -x "$prefix/bin/mypy" ] || micromamba create -yq -p "$prefix" -c conda-forge golangci-lint ruff mypy numpy
