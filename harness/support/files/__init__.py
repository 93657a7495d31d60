"""Finds what is at a path: the files in a folder or an archive, and the arrays in a file."""
