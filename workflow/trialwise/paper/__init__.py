"""Figures, prose, tables and the report."""
