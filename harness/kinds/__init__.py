"""The built-in kinds of data. Each is a subclass of `Examples`."""
