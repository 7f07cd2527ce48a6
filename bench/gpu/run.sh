#!/bin/bash
# Measures the figures of docs/gpu.md in one run.
#
#   bench/gpu/run.sh TEXT_FILE [BIN]
#
# BIN is a folder with gorun, gpu, wordcount and spgemm already built, for a machine without Go.
# The rival needs Open MPI's mpirun, and mpi4py and CuPy in python3.
set -euo pipefail
text=${1:?usage: bench/gpu/run.sh TEXT_FILE [BIN]}
here=$(dirname "$0")
bin=${2:-$here/../../build/gpu}
if (($# < 2)); then
	mkdir -p "$bin"
	go build -C "$here/../.." -o build/gpu/ ./launcher/gorun ./bench/gpu ./examples/gpu/{wordcount,spgemm}
fi

for _ in 1 2 3; do
	"$bin/gorun" -np 1 "$bin/gpu" transfer
	"$bin/gorun" -np 4 "$bin/gpu" allreduce
	mpirun --allow-run-as-root --oversubscribe -np 4 python3 "$here/allreduce.py" || echo "# the rival did not run"
done

# example NAME ARGUMENTS... prints three times for each way of running it. The first run is checked.
example() {
	local name=$1 check=true
	shift
	for ranks in 1 4 "$(nproc)"; do
		for cpu in false true; do
			printf '%-9s %3d ranks  -cpu=%-5s' "$name" "$ranks" "$cpu"
			for _ in 1 2 3; do
				out=$("$bin/gorun" -np "$ranks" "$bin/$name" -cpu="$cpu" -check="$check" "$@")
				if [[ $cpu == false && $out == *"uses the CPU"* ]]; then
					echo "$out" >&2
					exit 1
				fi
				printf ' %s' "$(grep -o '[0-9.]* s$' <<<"$out")"
				check=false
			done
			echo
		done
	done
	grep ' s$' <<<"$out"
}
example wordcount "$text"
example spgemm -rows 100000 -density 0.0003
