# Runs on a remote host: finds this build of gorun, or receives it, and runs it.
#
# It travels as one quoted word through a login shell of any family. So its lines are joined by
# spaces, and outside comments it has no single quote, backslash or exclamation mark.
installed=$1; digest=$2; size=$3; export GORUN_LINE=$2:$4; shift 4;

# Status 126 or 127 means that the file is another build, or cannot run here.
try() {
	[ -x "$1" ] || return 0;
	"$@"; status=$?;
	[ $status = 126 ] || [ $status = 127 ] || exit $status;
};
try "$installed" "$@";

for cache in "$GORUN_CACHE" "${XDG_CACHE_HOME:-${HOME:-/dev/null}/.cache}/gorun-builds" "/tmp/gorun-builds-$(id -u)" ""; do
	(umask 077; mkdir -p "$cache") 2>/dev/null && [ -O "$cache" ] && [ -w "$cache" ] && { [ -L "$cache" ] || break; };
done;
[ "$cache" ] || { echo "no private folder to keep gorun in: set GORUN_CACHE in your login script there" >&2; exit 1; };
export GORUN_CACHE="$cache";
gorun=$cache/$digest/gorun;
if [ -e "$gorun" ]; then try "$gorun" "$@"; rm -f "$gorun"; fi;

mkdir -p "$cache/$digest" && part=$(mktemp "$gorun.XXXXXX") || exit;
echo; echo "gorun:send $(uname -sm)";
# Hosts that share the folder race here, and must not replace a copy that is running.
head -c "$size" >"$part" && [ $(wc -c <"$part") = "$size" ] && chmod 700 "$part" && mv -n "$part" "$gorun";
rm -f "$part";
[ -e "$gorun" ] && exec "$gorun" "$@"
