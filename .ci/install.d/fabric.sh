#!/bin/bash
# libfabric with its headers, and an emulator with a kernel that has a software RDMA device.
set -euo pipefail
apt-get install -y --no-install-recommends libfabric1 libfabric-dev ibverbs-providers gcc libc6-dev \
	qemu-system-x86 cpio iproute2 kmod

# The kernel and busybox are only unpacked: installing them would change how this machine boots.
guest=$HOME/.cache/gorun/guest
if [ ! -x "$guest/bin/busybox" ]; then
	kernel=$(apt-cache depends linux-image-amd64 | sed -n 's/^ *Depends: //p' | head -1)
	downloads=$(mktemp -d)
	trap 'rm -r "$downloads"' EXIT
	cd "$downloads"
	apt-get download -qq "$kernel" busybox-static
	mkdir -p "$guest"
	dpkg-deb -x "$kernel"_*.deb "$guest"
	depmod -b "$guest" "${kernel#linux-image-}"
	dpkg-deb -x busybox-static_*.deb "$guest"
fi
