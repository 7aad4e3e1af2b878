#!/usr/bin/env bash
# Start a private one-node Slurm, submit a script that `postcrunch slurm` generates, and compare
# its answer with a local run's. Everything lives in a temporary folder and stops on exit.
#
# Run as root on a disposable Debian machine, with postcrunch[mpi] and an MPI library on the PATH:
#     apt-get install --no-install-recommends slurmctld slurmd slurm-client munge iproute2
#     scripts/slurm-one-node.sh
set -euo pipefail

# In network and process namespaces of their own, the daemons listen on a loopback that nobody
# else has, and cannot outlive this script.
if [[ ${1:-} != --inside ]]; then
    exec unshare --net --uts --pid --fork --kill-child --mount-proc "$0" --inside
fi
hostname localhost
ip link set lo up
# The resolver offers IPv4 only to a machine that has some address besides 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
cd "$work"
mkdir state spool

export SLURM_CONF=$work/slurm.conf
cat >slurm.conf <<CONF
ClusterName=postcrunch
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=4000
PartitionName=test Nodes=localhost Default=YES State=UP
CONF
echo "CgroupPlugin=cgroup/v1" >cgroup.conf # v2 wants systemd, and no plugin here uses cgroups

mungekey --create --keyfile munge.key
munged --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munge.pid" --log-file "$work/munge.log" --seed-file "$work/munge.seed"
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D >slurmd.log 2>&1 &
for _ in {1..30}; do
    [[ $(sinfo --noheader --format %t 2>/dev/null) == idle ]] && break
    sleep 1
done
if [[ $(sinfo --noheader --format %t) != idle ]]; then
    tail slurmctld.log slurmd.log
    exit 1
fi
sinfo --version

dump="it's a dump.json"
postcrunch generate --posts 20000 --out "$dump"
postcrunch authors "$dump" --top 0 --out local.csv

# Runs a generated script to its end, and shows what it printed.
job() {
    postcrunch slurm --tasks-per-node 4 --time 2:00 --mem 2G "$@" >job.slurm
    local status=0
    timeout 180 sbatch --wait --output job.log job.slurm || status=$?
    cat job.log
    return $status
}

echo "== four ranks"
job --mpi pmi2 -- authors "$dump" --top 0 --out ranks.csv --profile profile.json
cat job.slurm
cmp local.csv ranks.csv
[[ $(grep -c '"rank":' profile.json) == 4 ]]

echo "== ingest on four ranks"
job --mpi pmi2 -- ingest "$dump" --store store
postcrunch authors store --top 0 --out stored.csv
cmp local.csv stored.csv

echo "== a launch that makes four one-rank worlds"
if job --mpi none -- authors "$dump"; then
    exit 1
fi
grep -q "MPI world of 1" job.log

echo "== a shell from srun --pty: alone, then srun and mpiexec inside it"
cat >typed <<TYPED
postcrunch authors "$dump" --top 0 --out typed.csv --profile typed.json
srun --overlap --mpi pmi2 -n 2 postcrunch authors "$dump" --top 0 --out step.csv --profile step.json </dev/null
mpiexec -launcher fork -n 3 postcrunch authors "$dump" --top 0 --out mpiexec.csv --profile mpiexec.json </dev/null
exit
TYPED
timeout 180 script --quiet --command "srun -n 4 --mem 2G --pty bash --norc" /dev/null <typed
for run in typed:1 step:2 mpiexec:3; do
    cmp local.csv "${run%:*}.csv"
    [[ $(grep -c '"rank":' "${run%:*}.json") == "${run#*:}" ]]
done

echo "== the answers are the same, and the wrong launch was refused"
