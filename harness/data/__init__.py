"""The kinds of data that tasks and models share."""
