# Configures Slurm for the nodes in $1. The first is the controller.
mkdir .bed/slurm
cd .bed/slurm
mungekey --create --keyfile munge.key
echo CgroupPlugin=cgroup/v1 >cgroup.conf # the default needs systemd
cat >slurm.conf <<END
ClusterName=bed
SlurmctldHost=${1%%,*}
SlurmUser=root
StateSaveLocation=/run/slurm
SlurmdSpoolDir=/run/slurm
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd.pid
SlurmctldLogFile=/run/slurmctld.log
SlurmdLogFile=/run/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=$1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
END
