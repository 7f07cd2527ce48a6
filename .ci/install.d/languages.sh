#!/usr/bin/env bash
# What builds and tests the Python and R packages.
set -euo pipefail
apt-get install -y -qq --no-install-recommends \
	python3-dev python3-venv python3-pip python3-setuptools python3-wheel python3-build python3-numpy python3-msgpack \
	r-base-core r-base-dev r-cran-doparallel
