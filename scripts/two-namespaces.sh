#!/usr/bin/env bash
# Run four MPICH ranks on two "nodes", which are network namespaces joined by a virtual cable, and
# compare the answers with a local run's.
#
# Run as root on Linux, with iproute2, postcrunch[mpi] and MPICH's mpiexec on the PATH.
set -euo pipefail

# mpiexec calls this script in the place of ssh, with a node's address and a command.
if [[ ${1:-} == 10.77.0.* ]]; then
    node=$1
    shift
    exec ip netns exec "$NODES-$node" unshare --uts sh -c "hostname $node; $*"
fi

export NODES=postcrunch-$$
first=10.77.0.1 second=10.77.0.2 self=$(realpath "$0") work=$(mktemp -d)
trap 'ip netns delete "$NODES-$first"; ip netns delete "$NODES-$second"; rm -rf "$work"' EXIT
cd "$work"

ip netns add "$NODES-$first"
ip netns add "$NODES-$second"
ip link add cable netns "$NODES-$first" type veth peer cable netns "$NODES-$second"
for node in $first $second; do
    ip -n "$NODES-$node" address add "$node/24" dev cable
    ip -n "$NODES-$node" link set cable up
    ip -n "$NODES-$node" link set lo up
done

# Both transports that MPICH may be built with are held to TCP, or they would share memory.
across() {
    UCX_TLS=tcp,self UCX_NET_DEVICES=cable FI_PROVIDER=tcp FI_TCP_IFACE=cable \
        timeout 120 ip netns exec "$NODES-$first" \
        mpiexec -launcher rsh -launcher-exec "$self" -localhost $first \
        -hosts $first:2,$second:2 -n 4 postcrunch "$@" </dev/null
}

postcrunch generate --posts 20000 --out dump.json
postcrunch authors dump.json dump.json --top 0 --out local.csv
across authors dump.json dump.json --top 0 --out ranks.csv --profile profile.json
cmp local.csv ranks.csv
grep '"host"' profile.json

across ingest dump.json --store store
postcrunch authors store --top 0 --out stored.csv
cmp local.csv stored.csv

ip -n "$NODES-$second" -statistics link show cable
echo "the answers are the same"
