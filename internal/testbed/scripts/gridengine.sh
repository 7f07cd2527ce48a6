# Makes this host the master of a new cell with the hosts in $1. Debian's layout is assumed.
programs=/usr/lib/gridengine
data=/usr/share/gridengine
common=$SGE_ROOT/default/common
export PATH="$programs:$PATH" LD_LIBRARY_PATH=$programs
mkdir -p "$common"
cd "$SGE_ROOT"
mkdir -p bin utilbin lib qmaster/job_scripts execd
ln -s $data/util util
for folder in bin utilbin lib; do ln -s $programs "$folder/$(util/arch)"; done

# amend KEY VALUE... copies a configuration with those values changed.
amend() {
	awk 'BEGIN { for (i = 1; i < ARGC; i += 2) new[ARGV[i]] = ARGV[i + 1]; ARGC = 1 }
		$1 in new { $0 = $1 " " new[$1] } { print }' "$@"
}

echo "${1%%,*}" >"$common/act_qmaster"
amend admin_user none spooling_method classic spooling_lib libspoolc spooling_params "$common;$PWD/qmaster" \
	binary_path "$PWD/bin" qmaster_spool_dir "$PWD/qmaster" <$data/default-bootstrap >"$common/bootstrap"
amend execd_spool_dir "$PWD/execd" min_uid 0 min_gid 0 mailer /bin/true login_shells none \
	load_report_time 00:00:01 <$data/default-configuration >cell
spoolinit classic libspoolc "$common;$PWD/qmaster" init
spooldefaults.bin configuration "$PWD/cell"
spooldefaults.bin complexes $data/util/resources/centry
spooldefaults.bin usersets $data/util/resources/usersets
spooldefaults.bin managers root
sge_qmaster >/dev/null 2>&1
timeout 60 sh -c 'until qconf -sh; do sleep 0.1; done' >/dev/null 2>&1

for host in $(echo "${1#*,}" | tr , ' '); do qconf -ah "$host"; done
qconf -as "$1"
cat >environment <<'END'
pe_name mpi
slots 9999
allocation_rule $round_robin
control_slaves TRUE
job_is_first_task FALSE
accounting_summary FALSE
urgency_slots min
user_lists NONE
xuser_lists NONE
start_proc_args NONE
stop_proc_args NONE
qsort_args NONE
END
qconf -Ap environment
qconf -sq | amend qname all.q hostlist "$1" pe_list mpi slots 4 load_thresholds NONE shell /bin/sh >queue
qconf -Aq queue
qconf -ssconf | amend schedule_interval 0:0:1 >scheduler
qconf -Msconf scheduler
