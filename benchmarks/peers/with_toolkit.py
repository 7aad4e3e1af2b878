"""Accounts that repost together, by coordination-network-toolkit on all cores: `FILE`."""

import sys
from pathlib import Path

from coordination_network_toolkit import compute_networks, output, preprocess

from benchmarks.peers.job import CORES

DATABASE = "toolkit.db"

if __name__ == "__main__":
    # Its command tries the first line as API v2, and loses that line when it is not.
    with Path(sys.argv[1]).open(encoding="utf-8") as file:
        preprocess.preprocess_twitter_json_data(DATABASE, file)
    compute_networks.compute_co_retweet_parallel(DATABASE, 60, CORES, min_edge_weight=2)
    output.output_gephi_csv(DATABASE, "co_retweet", "edges.csv")
