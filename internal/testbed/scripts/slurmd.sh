mkdir /run/munge /run/slurm
munged --key-file /mnt/.bed/slurm/munge.key --log-file /run/munged.log --seed-file /run/munge.seed
slurmd
