"""Real servers, clips and a running fogline, for the tests and the benchmarks."""
