"""Cuts a plan into tasks, runs them on threads, MPI or Dask, and holds their rows for queries."""
