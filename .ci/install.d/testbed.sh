#!/bin/bash
# What the test hosts need: namespaces, sshd, Slurm, Grid Engine, and MPICH's launcher for PMI.
# The shells are for the completion scripts.
set -euo pipefail
echo 'gridengine-common shared/gridengineconfig boolean false' | debconf-set-selections
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
	iproute2 nftables openssh-client openssh-server mpich zsh fish \
	munge slurmctld slurmd slurm-client \
	gridengine-master gridengine-exec gridengine-client
