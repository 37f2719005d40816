"""The benchmarks: each figure beside its baseline, from one run on this machine."""
