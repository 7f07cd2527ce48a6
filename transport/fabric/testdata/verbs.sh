# What the guest runs on its verbs device: the transport's tests, and then whole jobs.
set -ex
export FI_UNIVERSE_SIZE=16 # the emulated device has small queues, which libfabric sizes by this
GORUN_TEST_GUEST=1 CI=true ./program -test.v -test.timeout 6m -test.run 'Contract|Hooks|LongFetch'

# Hosts a and b are both this machine.
printf '#!/bin/sh\nshift\nexec sh -c "$*"\n' >rsh
chmod 755 rsh
apart="-H a,b --ssh $PWD/rsh"

# The benchmark checks what it receives.
./gorun -v $apart ./gorun-bench --batch 0.001 halo:8 halo:1048576 2>said || { cat said; exit 1; }
grep -F 'among a, b: fabric over rxe0 (verbs;ofi_rxm)' said
test "$(grep -c warning said)" = 0

# The limit on locked memory does not bind root.
limited() { (ulimit -l 64 && exec setpriv --reuid 65534 --regid 65534 --clear-groups ./gorun "$@" ./gorun-bench 2>said); }
reason='`ulimit -l` allows 64 KiB'
limited -np 2
test ! -s said
limited $apart
test "$(grep -c "warning: no RDMA on a, b ($reason" said)" = 1
limited -np 2 --transport fabric && exit 1
grep "cannot use fabric: $reason" said
