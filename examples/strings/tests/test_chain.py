from harness.testing import parametrize_with_checks


@parametrize_with_checks("chain")
def test_conformance(check):
    check()
