"""Measures of a weighted graph whose nodes are numbered."""

from postcrunch.graphs.clusters import Clusters, clusters_of
from postcrunch.graphs.graph import Graph
from postcrunch.graphs.pagerank import pagerank

__all__ = ["Clusters", "Graph", "clusters_of", "pagerank"]
