"""What `fill` needs of each kind of data: something to learn from, a check, and the files."""
