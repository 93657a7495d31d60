"""Hashing, folders, seeding, progress and the machine: nothing here knows of benchmarks."""
