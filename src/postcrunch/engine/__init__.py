"""Plans tasks, runs them on threads, MPI or Dask, and holds their rows for the analyses."""
