# The bed's first process: the switch, the shared folder, and the accounts.
# $1 has a line for each host: name, IPv4 address, MAC address, and perhaps IPv6 address.
umask 022
read -r outer_pid _ </proc/self/stat
mount -t proc proc /proc
mount -t tmpfs -o mode=1775,gid=4242 shared /mnt
mkdir /mnt/bin /mnt/.bed
cd /mnt/.bed
ln -s "$(command -v sleep)" hold
printf %s "$1" >table

awk 'BEGIN { print "127.0.0.1 localhost" } { print $2, $1 }' table >hosts
{
	echo 'root:x:0:0::/home/root:/bin/bash'
	echo 'user:x:4242:4242::/home/user:/bin/bash'
	grep -Ev '^(root|user):' /etc/passwd
} >passwd
{ echo 'user:*:4242:' && grep -v '^user:' /etc/group; } >group
printf '%s:*:::::::\n' root user >shadow # no password, yet not locked
for file in hosts passwd group shadow; do mount --bind $file /etc/$file; done

ip link add switch up type bridge
echo "$outer_pid"
# With SIGCHLD ignored, the kernel reaps the orphans that this process inherits.
exec env --ignore-signal=CHLD cat
