# Makes new namespaces into host $1, and prints the id of a process that holds them.
# The other arguments are folders to keep in sight.
umask 022
name=$1
shift
echo "$name" >/proc/sys/kernel/hostname

mount -t tmpfs -o mode=755 run /run
mkdir -p /run/own/home/root /run/own/home/user
mkdir -m 1777 /run/own/tmp
chown user:user /run/own/home/user
for folder; do
	mkdir -p "/run/own$folder"
	mount --bind "$folder" "/run/own$folder"
done
mount --rbind /run/own/tmp /tmp
mount --rbind /run/own/home /home
mount -t tmpfs shm /dev/shm
mount -t sysfs sys /sys

# Neighbours are permanent because the kernel has one small table of learnt ones for all
# namespaces. The high index leaves room for interfaces that should be listed before eth0.
awk -v self="$name" '
	NR == FNR && $1 == self {
		print "link set lo up"
		print "link add eth0 index 100 address", $3, "up type veth peer name to-" self, "netns 1"
		print "address add", $2 "/16 dev eth0"
		if ($4) print "address add", $4 "/64 dev eth0 nodad"
	}
	NR > FNR && $1 != self { print "neighbour add", $2, "lladdr", $3, "dev eth0 nud permanent" }
' .bed/table .bed/table | ip -batch -

/mnt/.bed/hold infinity >/dev/null 2>&1 &
echo $! >".bed/$name.pid"
echo $!
