#!/bin/sh
# rsh HOST WORD...: as with ssh, the host's shell gets the words joined by spaces.
read -r holder <"/mnt/.bed/$1.pid" || exit 255
shift
exec nsenter --target "$holder" --net --mount --uts --ipc \
	env -i -C /home/root HOME=/home/root PATH=/usr/bin:/bin sh -c "$*"
