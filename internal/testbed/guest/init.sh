#!/busybox sh
# The guest's first process. It borrows the real machine's files, read-only, and runs files/job on them.
/busybox mkdir /bin /host
/busybox --install -s /bin
export PATH=/bin

for module in /modules/*; do insmod "$module"; done
mount -t 9p -o ro,trans=virtio,cache=loose,msize=262144 host /host
mount -t proc proc /host/proc
mount -t sysfs sysfs /host/sys
mount -t devtmpfs devtmpfs /host/dev
mount -t tmpfs tmpfs /host/tmp
cp /files/* /host/tmp

cat >/host/tmp/start <<'END'
set -e
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
ip link set lo up
ip link add wire type dummy
ip address add 10.77.0.1/24 dev wire
ip link set wire up
rdma link add rxe0 type rxe netdev wire
chmod a+rw /dev/infiniband/*
ulimit -l unlimited
cd /tmp
exec sh job
END
chroot /host /bin/sh /tmp/start
echo "guest: exit status $?"
poweroff -f
