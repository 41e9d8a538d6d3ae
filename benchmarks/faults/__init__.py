"""The fault benchmark: python -m benchmarks.faults [TRIAL...]"""
