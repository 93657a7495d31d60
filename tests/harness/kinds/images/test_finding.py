"""Everything in a dataset is used, named as passed over, or refused with what settles it."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io

import harness


@pytest.fixture
def known(grey):
    return np.random.default_rng(2).random(grey.shape) > 0.3


def folders(save, x, *names):
    for name, images in zip(names, (x[:15], x[15:], x[:2]), strict=False):
        save.pictures(images, f"data/{name}{{}}.png")
    return "data"


UNDERSTOOD_PARTS = {
    "three parts": lambda save, x: save.npz(x=x[:15], x_val=x[:4], x_test=x[15:]),
    "prefixed folders": lambda save, x: folders(save, x, "seg_train/", "seg_test/"),
    "below a folder": lambda save, x: folders(save, x, "train_set/train/", "train_set/test/"),
    "below classes": lambda save, x: folders(save, x, "cat/train/", "cat/test/"),
    "numbered": lambda save, x: folders(save, x, "train1/", "test1/", "val/"),
    "named files": lambda save, x: folders(save, x, "train_", "test_"),
    "zipped": lambda save, x: shutil.make_archive("a", "zip", folders(save, x, "train/", "test/")),
}


@pytest.mark.parametrize("kind", UNDERSTOOD_PARTS)
def test_named_parts_stay_apart(save, load, grey, kind):
    train, test = load(UNDERSTOOD_PARTS[kind](save, grey))
    np.testing.assert_array_equal(train.images.values[:, 0], grey[:15])
    np.testing.assert_array_equal(test.images.values[:, 0], grey[15:])


@pytest.mark.parametrize(
    ("make", "culprit", "dataset", "test"),
    [
        (lambda s, x: s.npz(x_train=x[:15], x_eval=x[15:]), "x_eval", "data.npz", "x_eval"),
        (lambda s, x: s.npz(a=x[:15], b=x[15:]), "a, b", "data.npz", "data.npz:b"),
        (lambda s, x: folders(s, x, "train/", "eval/"), "--test 'eval'", "data", "eval"),
        (lambda s, x: folders(s, x, "a/", "test/"), "--test 'test'", "data", "data/test"),
        (lambda s, x: folders(s, x, "train/", "test/", "pred/"), "pred", "data/train", "data/test"),
    ],
)
def test_an_unclear_part_is_refused_and_settled(save, load, grey, make, culprit, dataset, test):
    with pytest.raises(harness.UsageError, match=f"unclear.*{culprit}"):
        load(make(save, grey))
    train, test = load(dataset, test=test)
    np.testing.assert_array_equal(train.images.values[:, 0], grey[:15])
    np.testing.assert_array_equal(test.images.values[:, 0], grey[15:])


def test_a_class_may_be_called_train_once_the_user_says_so(save, load, grey):
    with pytest.raises(harness.UsageError, match=r"are classes, give the dataset as 'data:\*'"):
        load(folders(save, grey, "train/", "ship/"))
    assert sorted(np.concatenate([part.labels for part in load("data:*")])).count("train") == 15


def test_a_test_array_brings_its_labels_and_its_mask(save, load, grey, known):
    labels = np.arange(24)
    arrays = {"x": grey, "y": labels, "observed": known}
    parts = {"train": np.s_[:15], "eval": np.s_[15:]}
    path = save.npz(**{f"{k}_{p}": a[rows] for k, a in arrays.items() for p, rows in parts.items()})
    _, test = load(path, test="x_eval")
    assert test.labels.tolist() == labels[15:].tolist()
    np.testing.assert_array_equal(test.images.observed[:, 0], known[15:])


def paired(save, x, masks, pattern):
    save.pictures(x, "data/images/{}.png")
    save.pictures(masks, pattern)
    return "data"


MASKS = {
    "called known": (lambda s, x, k: s.npz(images=x, known=k), {"known": "known"}),
    "called valid": (lambda s, x, k: s.npz(images=x, valid=k), {"known": "data.npz:valid"}),
    "called mask": (lambda s, x, k: s.npz(images=x, mask=~k * 255), {"holes": "mask"}),
    "called y": (lambda s, x, k: s.npz(x=x, y=~k), {"holes": "y"}),
    "a folder": (lambda s, x, k: paired(s, x, ~k, "data/masks/{}.png"), {"holes": "data/masks"}),
    "any folder": (lambda s, x, k: paired(s, x, k, "data/gt/{}.bmp"), {"known": "gt"}),
    "of 0 and 1": (
        lambda s, x, k: paired(s, x, np.uint8(k), "data/images/{}_mask.png"),
        {"known": "*mask*"},
    ),
}


@pytest.mark.parametrize("kind", MASKS)
def test_a_mask_is_refused_until_an_option_names_it(save, load, same, grey, known, kind):
    make, options = MASKS[kind]
    with pytest.raises(harness.UsageError, match=r"--holes.*--known|--known.*--holes"):
        load(path := make(save, grey, known))
    assert same(load(path, **options), load(save.npy(np.where(known, grey, np.nan), "plain.npy")))


def test_one_mask_serves_all_images(save, load, same, grey, known):
    expected = load(save.npy(np.where(known[0], grey, np.nan), "plain.npy"))
    save.pictures(~known[:1], "hole.png")
    assert same(load(save.npy(grey), holes="hole.png"), expected)
    assert same(load(save.pictures(grey), known=save.npy(known[0], "seen.npy")), expected)


def test_masks_are_matched_within_their_parts(save, load, grey, known):
    folders(save, grey, "train/", "test/")
    save.pictures(known[:15], "masks/train/{}.png")
    save.pictures(known[15:], "masks/test/{}.png")
    found = np.concatenate([part.images.observed[:, 0] for part in load("data", known="masks")])
    np.testing.assert_array_equal(found, known)
    Path("masks/train/14.png").unlink()
    with pytest.raises(harness.UsageError, match=r"train/14\.png has no mask"):
        load("data", known="masks")


@pytest.mark.parametrize(
    ("white", "marks"),
    [(255, [-9999]), (1, [-1]), (1, [255]), (255, [-9999, -8888]), (255, [1e20])],
)
def test_a_mark_of_gaps_is_never_advised_to_be_a_shade(save, load, same, grey, known, white, marks):
    marked = np.where(known, grey / 255 * white, np.resize(marks, grey.shape)).astype(np.float32)
    with pytest.raises(harness.UsageError, match="--missing-value=") as error:
        load(save.npy(marked))
    assert "--value-range" not in str(error.value)
    advised = [
        word.strip(".").partition("=")[2] for word in str(error.value).split() if "=" in word
    ]
    expected = load(save.npy(np.where(known, grey, np.nan), "plain.npy"))
    assert same(load("data.npy", missing_value=advised), expected)


def test_a_colour_is_a_gap_only_in_all_its_channels(save, load, colour):
    colour[:, 0, 0], colour[:, 0, 1] = (0, 0, 0), (200, 0, 0)
    observed = load(save.npy(colour), missing_value=0)[0].images.observed
    assert (observed[..., 0, 0].any(), observed[..., 0, 1].all()) == (False, True)


def beside(save, x, name):
    Path(save.pictures(x), name).write_bytes(b"1.png")
    return "data"


def alone(name, content=b"a,b\n1,2"):
    Path(name).write_bytes(content)
    return name


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda s, x: s.npz(x_train=x * 1.0, x_test=x[:5] / 255), "different scales"),
        (lambda s, x: s.npz(train=x, valid=x[:5] > 99), "different scales"),
        (lambda s, x: s.npy(x[:, :7].transpose(1, 2, 0)), "--layout NHW or --layout HWN"),
        (lambda s, x: s.npy(x.transpose(1, 2, 0)), "--layout NHW or --layout HWN"),
        (lambda s, x: s.npz(x=x, test_rows=np.arange(4)), "test_rows.*not understood"),
        (lambda s, x: s.npz(x=x, gaps=x[0] > 99), "gaps.*not understood"),
        (lambda s, x: beside(s, x, "photo.heic"), r"photo\.heic is a \.heic file.*'data:\*\.png'"),
        (lambda s, x: beside(s, x, "test.txt"), r"test\.txt may say how to split"),
        (lambda s, x: alone("a.xls"), "a.xls is a table in a format that is not read"),
        (lambda s, x: alone("a.xlsx", b"PK\3\4"), "a.xlsx is damaged"),
        (lambda s, x: alone("a.pt", b"PK\3\4"), "a.pt is a pickle"),
        (lambda s, x: alone("a.tar"), "a.tar is an archive.*Unpack"),
        (lambda s, x: alone("a.dcm"), r"^(?!.*ickle).*a\.dcm is a \.dcm file"),
        (lambda s, x: s.npz(x=x) + ":z", "holds no z. It has x"),
    ],
)
def test_what_could_change_the_result_is_refused(save, load, grey, make, message):
    with pytest.raises(harness.UsageError, match=message):
        load(make(save, grey))


def test_what_the_user_picks_is_read_and_the_rest_is_named(save, load, same, grey):
    expected = load(save.npy(grey))
    assert same(load(beside(save, grey, "photo.heic") + ":*.png"), expected)
    assert load.summary.endswith("Passed over: photo.heic.")
    assert same(load(save.npz(noisy=grey // 2, clean=grey) + ":clean"), expected)
    assert load.summary.endswith("Passed over: noisy.")


def hdf5(name, array, matlab=False):
    with h5py.File(name, "w", userblock_size=512 * matlab) as file:
        file["group/images"], file["group/ids"] = array.T if matlab else array, np.arange(24)
    if matlab:
        with Path(name).open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file")
    return name


def matlab(array):
    scipy.io.savemat("data.mat", {"ff": array, "note": "text"}, do_compression=True)
    return "data.mat"


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda s, x: hdf5("data.h5", x), {}),
        (lambda s, x: hdf5("data.mat", x, matlab=True), {}),
        (lambda s, x: matlab(x.transpose(1, 2, 0)), {"layout": "HWN"}),
        (lambda s, x: matlab(x.reshape(24, -1).T / 255), {"shape": "9x7"}),
        (lambda s, x: s.npy(x.reshape(24, -1)), {"shape": (9, 7)}),
        (lambda s, x: s.npy(x.swapaxes(1, 2).reshape(24, -1)), {"shape": "7x9", "layout": "NWH"}),
        (lambda s, x: s.npy(x.repeat(3, 2).reshape(24, -1)), {"shape": "9x7x3"}),
        (lambda s, x: shutil.make_archive("a", "zip", ".", s.pictures(x)), {}),
    ],
)
def test_further_formats_give_the_same_images(save, load, same, grey, make, options):
    assert same(load(make(save, grey), **options), load(save.npy(grey, "plain.npy")))


def test_limits_are_found_before_anything_is_unpacked(load):
    with h5py.File("data.h5", "w") as file:
        file.create_dataset("images", (10**7, 64, 64), "u1", chunks=True)
    with pytest.raises(harness.UsageError, match="limit is 4 GiB"):
        load("data.h5")


@pytest.mark.parametrize("split", ["test", "validation"])
def test_copies_stay_on_one_side(save, cli, grey, split):
    path = save.npy(grey.repeat(5, 0))
    (record,) = harness.run(
        "knn", "dropout-50", dataset=path, split=split, options={"neighbours": 1}
    )
    assert record.examples == {"test": 20, "validation": 15}[split]
    assert record.metrics["mse"].value > 0.1  # of noise. With a copy to recall it would be near 0.


def test_test_images_that_are_in_training_are_counted(save, cli, grey):
    path = save.npz(x_train=grey[:20], x_test=grey[17:])
    result = cli("run", "--model", "mean", "--task", "strokes", "--dataset", path, "--limit", 2)
    assert result.stderr.splitlines()[0] == (
        "Read data.npz: 20 training and 7 test images of 9x7, grey, 256 levels, none unknown. "
        "3 of the test images are among the training images too."
    )
    assert "2 of these examples are in the training data too" in result.stdout


def test_describe_says_what_each_thing_is_taken_for(save, cli, grey, known):
    path = save.npz(x=grey, y=np.arange(24), gaps=~known, weights=np.ones(24))
    shown = " ".join(cli("describe", path, "--holes", "gaps").stdout.split())
    assert f"{(~known).mean():.1%} unknown" in shown
    assert "| all images | 24 | x | uint8 (24, 9, 7), axes NHW |" in shown
    for row in (
        "| masks of the holes | 1 | gaps |",
        "| labels | 1 | y |",
        "| passed over | 1 | weig",
    ):
        assert row in shown
