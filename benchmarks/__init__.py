"""Times mvformula beside its peers. Run `python -m benchmarks` in a clone with the `benchmark` extra."""
