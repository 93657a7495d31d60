"""From a request to its records."""
