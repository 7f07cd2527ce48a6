# Lays an overlay on folder $1 in which the name $2 is whited out. Nothing is removed.
layer=$(mktemp -d -p /run)
mkdir "$layer/changes" "$layer/work"
chmod --reference="$1" "$layer/changes"
mknod "$layer/changes/$2" c 0 0
cd -P "$1"
mounted=$(findmnt --raw --noheadings --output TARGET | sed -n "s|^$PWD/||p" | sort -u)
mount -t overlay -o "lowerdir=$PWD,upperdir=$layer/changes,workdir=$layer/work" overlay "$PWD"
# This shell is still in the covered folder, and so can bring back what was mounted there.
for name in $mounted; do
	[ ! -e "$PWD/$name" ] || mount --no-canonicalize --rbind "./$name" "$PWD/$name"
done
