"""Drafting a dataset file from raw files."""
