import numpy as np

import harness
from harness.contract.summary import summary_of


def test_one_example_is_named_in_the_singular():
    images = harness.Images(np.zeros((2, 1, 4, 4), int), observed=np.True_, levels=2)
    assert summary_of("mine", {"": images[:1]}).startswith("Read mine: 1 image of 4x4")
    assert summary_of("mine", {"": images}).startswith("Read mine: 2 images of 4x4")
