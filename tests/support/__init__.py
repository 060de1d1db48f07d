"""Helpers that several test files share. The benchmarks and tools use some of them too."""
