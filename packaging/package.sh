#!/bin/sh
# package.sh tarball|deb BUILD DIST, as `make tarball` and `make deb` call it.
set -eu
umask 022
kind=$1 build=$2 dist=$3
version=$("$build/bin/gorun" version | sed 's/^gorun \([0-9.]*\).*/\1/')
stage=$(mktemp -d)
trap 'rm -r "$stage"' EXIT
mkdir -p "$dist"

# -o: the caller has built everything.
install_in() {
	make -s -o all install BUILD="$build" DESTDIR= PREFIX="$1"
	mkdir -p "$1/share/doc/gorun"
	cp -R LICENSE README.md CHANGELOG.md docs "$1/share/doc/gorun"
	find "$1" -name '*.go' -delete
	chmod -R go+rX "$1"
}

case $kind in
tarball)
	name=gorun-$version-linux-$(uname -m)
	install_in "$stage/$name"
	tar -C "$stage" --owner=0 --group=0 -czf "$dist/$name.tar.gz" "$name"
	;;
deb)
	# A prefix of its own keeps mpicc, mpiexec and mpi.h clear of Open MPI's and MPICH's.
	usr=$stage/root/usr
	install_in "$usr/lib/gorun"
	mv "$usr/lib/gorun/share" "$usr"
	gzip -9n "$usr/share/man/man1/gorun.1"
	mkdir "$usr/bin" "$stage/root/DEBIAN"
	for link in gorun gorun-bench mpicc.gorun mpicxx.gorun; do
		ln -s "../lib/gorun/bin/${link%.gorun}" "$usr/bin/$link"
	done
	sed -e "s/@VERSION@/$version/" -e "s/@ARCHITECTURE@/$(dpkg --print-architecture)/" \
		-e "s/@GLIBC@/$(getconf GNU_LIBC_VERSION | cut -d' ' -f2)/" packaging/control >"$stage/root/DEBIAN/control"
	dpkg-deb --root-owner-group -Zgzip --build "$stage/root" "$dist"
	;;
esac
