"""Fuzzes the reuse of headers: a build in one process must match its units compiled afresh."""
