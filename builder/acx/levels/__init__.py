"""Earn a level: run a benchmark, rate the results and issue a credential."""
