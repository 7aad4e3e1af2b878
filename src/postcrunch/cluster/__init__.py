"""Slurm scripts and scaling series."""
