"""Records, the boards that they make, and the tests that compare them."""
