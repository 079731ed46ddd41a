"""Benchmarks, the papers' experiments, and their shared metrics."""
