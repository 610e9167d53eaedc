"""Checked columns from arrays, data frames and files."""
