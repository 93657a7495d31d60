from harness_plugins.photos import Photos


def test_no_photograph_is_in_two_parts(ctx):
    train, test = Photos().load(ctx)
    assert (len(train), len(test), test.images.form) == (992, 386, ((3, 32, 32), 256))
    rest, validation = train.hold_out()
    assert (len(set(rest.groups)), len(set(validation.groups) - set(rest.groups))) == (3, 1)
