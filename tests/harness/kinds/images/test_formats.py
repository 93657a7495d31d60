"""The same images give the same data in any format, and unclear files a message."""

import io
import json
import pickle
import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import harness


def rows(*splits):
    """The images, whatever their order."""
    return sorted(image.tobytes() for split in splits for image in split.images.values)


def palette(image):
    picture = Image.fromarray(255 - image).convert("P")
    picture.putpalette(np.arange(255, -1, -1, dtype=np.uint8).repeat(3).tobytes())
    return picture


GREY_FORMATS = {
    "channels first": lambda save, x: save.npy(x[:, None]),
    "channels last": lambda save, x: save.npy(x[..., None]),
    "as colour": lambda save, x: save.npy(x[..., None].repeat(3, 3)),
    "another order": lambda save, x: save.npy(x[::-1]),
    "fortran": lambda save, x: save.npy(np.asfortranarray(x)),
    "int64": lambda save, x: save.npy(x.astype(np.int64)),
    "16 bits": lambda save, x: save.npy(x.astype(np.uint16) * 257),
    "16 bits shifted": lambda save, x: save.npy((x.astype(np.uint16) << 8).astype(">u2")),
    "0..1": lambda save, x: save.npy(x / 255),
    "0..1 in float16": lambda save, x: save.npy((x / 255).astype(np.float16)),
    "0..255": lambda save, x: save.npy(x.astype(np.float32)),
    "unnamed npz": lambda save, x: save.npz(arr_0=x, arr_1=np.arange(24)),
    "npz with objects": lambda save, x: save.npz(images=x, notes=np.array([{}])),
    "idx": lambda save, x: save.idx(x),
    "idx.gz": lambda save, x: save.idx(x, "data-idx3-ubyte.gz"),
    "png": lambda save, x: save.pictures(x),
    "upper case": lambda save, x: save.pictures(x, "data/IMG {}.PNG"),
    "palette": lambda save, x: save.pictures(map(palette, x)),
    "opaque": lambda save, x: save.pictures(Image.fromarray(one).convert("RGBA") for one in x),
    "16-bit png": lambda save, x: save.pictures(x.astype(np.uint16) * 257),
    "float tiff": lambda save, x: save.pictures(x / np.float32(255), "data/{}.tif"),
    "bmp": lambda save, x: save.pictures(x, "data/{}.bmp"),
    "mixed": lambda save, x: [
        save.pictures(x[:8], "data/car/{}.png"),
        save.pictures(x[8:16].astype(np.uint16) * 257, "data/ship/{}.png"),
        save.pictures(x[16:, ..., None].repeat(3, 3), "data/{}.webp", lossless=True),
    ][0],
}


@pytest.mark.parametrize("options", [{}, {"levels": 5, "resize": "4x3"}], ids=["", "resized"])
@pytest.mark.parametrize("kind", GREY_FORMATS)
def test_grey_images_are_the_same_in_every_format(same, save, load, grey, kind, options):
    expected = load(save.npy(grey, "plain.npy"), **options)
    assert same(load(GREY_FORMATS[kind](save, grey), **options), expected)


def test_a_sixth_is_held_out_and_nothing_is_changed(save, load, grey):
    train, test = load(save.npy(grey))
    assert (len(train), len(test), train.images.levels) == (20, 4, 256)
    assert rows(train, test) == sorted(image.tobytes() for image in grey)


def test_colour_keeps_its_channels_in_any_layout(same, save, load, colour):
    expected = load(save.npy(np.moveaxis(colour, 3, 1), "first.npy"))
    assert rows(*expected) == sorted(np.moveaxis(image, 2, 0).tobytes() for image in colour)
    assert same(load(save.npy(colour)), expected)
    assert same(load(save.pictures(colour)), expected)
    assert same(load(save.npy(np.moveaxis(colour, 0, 3)), layout="hwcn"), expected)


@pytest.mark.parametrize("white", [True, np.uint8(1), np.uint8(255), 1.0])
def test_black_and_white_has_two_levels(same, save, load, grey, white):
    expected = load(save.npy(grey, "grey.npy"), levels=2)
    assert same(load(save.npy((grey >= 128) * white)), expected)
    assert same(load(save.pictures(grey >= 128)), expected)


def test_a_file_that_is_black_so_far_does_not_set_the_scale(same, save, load, grey):
    grey[0] = grey[0] % 2
    assert same(load(save.pictures(grey)), load(save.npy(grey)))


def test_a_rotated_jpeg_is_read_upright(same, save, load, grey):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = save.pictures(np.rot90(grey, axes=(1, 2)), "data/{}.JPG", exif=exif, quality=100)
    upright = [np.rot90(np.asarray(Image.open(file)), -1) for file in Path(path).iterdir()]
    assert (
        upright[0].shape == ImageOps.exif_transpose(Image.open("data/0.JPG")).size[::-1] == (9, 7)
    )
    assert same(load(path), load(save.npy(upright)))


def split_folder(save, x, y):
    for index, (image, label) in enumerate(zip(x, y, strict=True)):
        save.pictures([image], f"data/{'Train' if index < 15 else 'TEST'}/{label}/{{}}.png", index)
    save.pictures([np.zeros((3, 3), np.uint8)], "data/logo.png")
    for stray in "README.txt", "Train/0/Thumbs.db", "Train/0/._0.png", "__MACOSX/0.png":
        Path("data", stray).parent.mkdir(exist_ok=True)
        Path("data", stray).write_text("no picture")
    return "data"


def idx_folder(save, x, y):
    for part, some in ("train", np.s_[:15]), ("t10k", np.s_[15:]):
        save.idx(x[some], f"data/{part}-images-idx3-ubyte.gz")
        save.idx(x[some], f"data/{part}-images.idx3-ubyte")
        save.idx(y[some], f"data/{part}-labels-idx1-ubyte.gz")
    return "data"


SPLIT_FORMATS = {
    "keras": lambda save, x, y: save.npz(
        x_test=x[15:], x_train=x[:15], y_train=y[:15], y_test=y[15:]
    ),
    "medmnist": lambda save, x, y: save.npz(
        **{"train_images": x[:15], "val_images": x[:3], "test_images": x[15:]},
        **{"train_labels": y[:15, None], "val_labels": y[:3, None], "test_labels": y[15:, None]},
    ),
    "validation only": lambda save, x, y: save.npz(
        trainX=x[:15], trainY=y[:15], valX=x[15:], valY=y[15:]
    ),
    "folders": split_folder,
    "idx": idx_folder,
}


@pytest.mark.parametrize("kind", SPLIT_FORMATS)
def test_a_given_split_keeps_its_order_and_its_labels(save, load, grey, kind):
    labels = np.arange(24, dtype=np.uint8) % 3
    train, test = load(SPLIT_FORMATS[kind](save, grey, labels))
    np.testing.assert_array_equal(train.images.values[:, 0], grey[:15])
    np.testing.assert_array_equal(test.images.values[:, 0], grey[15:])
    np.testing.assert_array_equal(np.r_[train.labels, test.labels].astype(int), labels)


def test_stray_files_are_named(save, load, grey):
    load(split_folder(save, grey, np.zeros(24, int)))
    assert load.summary.endswith("Passed over: README.txt, Train/0/Thumbs.db, logo.png.")


HOLED_FORMATS = {
    "nan": lambda save, x, known: save.npy(np.where(known, x / 255, np.nan)),
    "observed": lambda save, x, known: save.npz(
        x=np.where(known, x.astype(int), -9), observed=known
    ),
    "observed as 0 and 1": lambda save, x, known: save.npz(
        images=x[..., None], observed=known.astype(float)
    ),
    "alpha": lambda save, x, known: save.pictures(np.stack([x, known * np.uint8(255)], 3)),
    "feathered": lambda save, x, known: save.pictures(
        np.stack([x, x, x, np.where(known, 128, 127).astype(np.uint8)], 3)
    ),
}


@pytest.mark.parametrize("options", [{}, {"resize": 5}], ids=["", "resized"])
@pytest.mark.parametrize("kind", HOLED_FORMATS)
def test_what_lies_under_a_hole_is_never_read(same, save, load, grey, ctx, kind, options):
    known = ctx.rng.random(grey.shape) > 0.3
    np.savez("plain.npz", images=grey * known, observed=known)
    found = load(HOLED_FORMATS[kind](save, grey, known), **options)
    assert same(found, load("plain.npz", **options))
    assert 0.2 < found[0].images.observed.mean() < 0.95


def test_a_transparent_palette_entry_and_an_alpha_axis_are_holes(same, save, load, grey):
    expected = load(save.npy(np.where(grey == 7, np.nan, grey), "plain.npy"))
    assert not expected[0].images.observed.all()
    assert same(load(save.pictures(map(palette, grey), transparency=255 - 7)), expected)
    rgba = np.stack([grey, grey, grey, (grey != 7) * np.uint8(255)], 3)
    assert same(load(save.npy(rgba), layout="NHWA"), expected)


@pytest.mark.parametrize(
    ("convert", "key"),
    [
        (lambda x: x, 7),
        (lambda x: x[..., None].repeat(3, 3), (7, 7, 7)),
        (lambda x: x.astype(np.uint16) * 257, 7 * 257),
    ],
    ids=["grey", "colour", "16 bits"],
)
def test_a_transparent_colour_key_is_a_hole(same, save, load, grey, convert, key):
    expected = load(save.npy(np.where(grey == 7, np.nan, grey)))
    assert same(load(save.pictures(convert(grey), transparency=key)), expected)


def test_the_options_apply_to_a_named_dataset_too(load):
    assert load("mnist", resize=(14, 7))[1].images.form == ((1, 14, 7), 256)
    with pytest.raises(harness.UsageError, match="has 2 levels"):
        load("mnist", levels=16)
    with pytest.raises(harness.UsageError, match="--holes is for your own files"):
        load("mnist", holes="masks")


@pytest.mark.parametrize(
    ("change", "advice", "options"),
    [
        (lambda x: x / 127.5 - 1, "--value-range=-1,1", {"value_range": "-1,1"}),
        (lambda x: x * np.uint16(16), "--value-range=0,4080", {"value_range": (0, 4080)}),
        (lambda x: x / 255 * 16, "--value-range=0,16", {"value_range": "0,16"}),
        (lambda x: x.astype(np.uint16), "--value-range=0,255", {"value_range": "0,255"}),
    ],
)
def test_an_unclear_range_names_the_option_that_settles_it(
    same, save, load, grey, change, advice, options
):
    with pytest.raises(harness.UsageError, match=advice):
        load(save.npy(change(grey)))
    assert same(load("data.npy", **options), load(save.npy(grey, "plain.npy")))


@pytest.mark.parametrize(("offset", "unit"), [(277.123, 0.1), (1e6, 1e-3), (0.002, 1e-6)])
def test_the_advised_range_keeps_the_detail_of_measurements(save, load, grey, offset, unit):
    with pytest.raises(harness.UsageError, match="--value-range=") as error:
        load(save.npy(offset + unit * grey))
    advised = str(error.value).rpartition("=")[2].rstrip(".")
    parts = load("data.npy", value_range=advised)
    assert np.ptp(np.concatenate([part.images.values for part in parts])) >= 252


def truncated(path):
    Path(path).write_bytes(Path(path).read_bytes()[:-40])
    return path


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (lambda save, x: save.npy(np.zeros((9, 3, 8, 3))), {}, "--layout NCHW, --layout NHWC"),
        (lambda save, x: save.npy(np.zeros((9, 8, 8, 4))), {}, "transparency.*--layout NHWA"),
        (lambda save, x: save.npy(np.zeros((30, 30, 3))), {}, "one colour image.*--layout NHW"),
        (lambda save, x: save.npy(x.reshape(24, -1)), {}, r"\(24, 63\).*--shape"),
        (lambda save, x: save.npy(x[:0]), {}, r"\(0, 9, 7\)"),
        (lambda save, x: save.npy(x[:3]), {}, "too few different examples"),
        (lambda save, x: save.npy(x.astype(str)), {}, "not real numbers"),
        (lambda save, x: save.npy(x * np.nan), {}, "no known pixel"),
        (lambda save, x: save.npy(np.where(x, x, np.inf)), {}, "not with infinity"),
        (lambda save, x: save.npy(x), {"layout": "NCHW"}, "does not fit --layout"),
        (lambda save, x: save.npy(x), {"layout": "NHH"}, "no order of the axes"),
        (lambda save, x: save.npy(x), {"resize": "big"}, "no size"),
        (lambda save, x: save.npy(x), {"value_range": "0,100"}, "outside --value-range"),
        (lambda save, x: save.npy(x), {"value_range": "1,0"}, "larger white"),
        (lambda save, x: save.npz(a=x, b=x), {}, "which of a, b"),
        (lambda save, x: save.npz(x=x, mask=x > 9), {}, "known pixels or the missing ones"),
        (lambda save, x: save.npz(x=x, observed=x), {}, "True or 1"),
        (lambda save, x: save.npz(x=x, observed=x[:2] > 9), {}, "Give it their shape"),
        (
            lambda save, x: save.npz(x_train=x, x_test=x, observed=x > 9),
            {},
            "observed, of shape .* not understood",
        ),
        (lambda save, x: truncated(save.npy(x)), {}, "data.npy is damaged"),
        (lambda save, x: truncated(save.npz(x=x)), {}, "data.npz is damaged"),
        (lambda save, x: truncated(save.idx(x)), {}, "shorter than its header"),
        (lambda save, x: truncated(f"{save.pictures(x)}/3.png")[:4], {}, "3.png is damaged"),
        (lambda save, x: save.pictures([*x, x[0].T]), {}, "24.png is 7x9.*--resize 9x7"),
        (lambda save, x: Path("data").mkdir() or "data", {}, "holds no files"),
        (lambda save, x: "absent.npy", {}, "file or folder 'absent.npy'"),
        (
            lambda save, x: save.pictures(
                x[:1], "data/{}.tif", save_all=True, append_images=[Image.fromarray(x[1])]
            ),
            {},
            "several frames",
        ),
    ],
)
def test_bad_input_gets_a_message_with_its_cause(save, load, grey, make, options, message):
    with pytest.raises(harness.UsageError, match=message):
        load(make(save, grey), **options)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_nothing_is_unpickled(save, load):
    Path("data.pkl").write_bytes(pickle.dumps(Trap()))
    trap = np.full((6, 5, 5), Trap())
    for path in "data.pkl", save.npy(trap), save.npz(x=trap, y=trap), save.npz(a=[Trap()], b=[1]):
        with pytest.raises(harness.UsageError, match="never loaded"):
            load(path)
    assert not Path("unpickled").exists()


def header_alone(shape, dtype="|u1"):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        stream, {"shape": shape, "descr": dtype, "fortran_order": False}
    )
    return stream.getvalue()


@pytest.mark.parametrize(
    ("shape", "dtype", "message"),
    [
        ((10, 600, 600), "|u1", "limit is 262,144.*--resize"),
        ((2_000_000, 28, 28), "|u1", "limit is 1,073,741,824"),
        ((1_000_000, 28, 28), "<f8", "limit is 4 GiB"),
    ],
)
def test_limits_are_found_from_the_header(load, shape, dtype, message):
    Path("data.npy").write_bytes(header_alone(shape, dtype))
    with zipfile.ZipFile("data.npz", "w") as archive:
        archive.writestr("images.npy", header_alone(shape, dtype))
    for path in "data.npy", "data.npz":
        with pytest.raises(harness.UsageError, match=message):
            load(path)


@pytest.mark.parametrize("side", [9_000, 50_000])
def test_a_huge_picture_is_refused_from_its_header(save, load, grey, side):
    path = Path(save.pictures(grey), "5.png")
    content = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(harness.UsageError, match=r"5\.png has over 67,108,864 pixels"):
        load("data", resize=8)


def test_a_run_scores_known_pixels_only_and_records_no_path(save, cli, grey, ctx, tmp_path):
    known = ctx.rng.random(grey.shape) > 0.3
    paths = [
        tmp_path / HOLED_FORMATS[kind](save, grey * 0 + 255, known) for kind in ("nan", "alpha")
    ]
    line = "run --model knn --task dropout-50 --levels 4 --json".split()  # noqa: SIM905
    result = cli(*line, "--dataset", paths[0], "--dataset", paths[1])
    first, second = map(json.loads, result.stdout.splitlines())
    assert {first["dataset"], second["dataset"]} == {"data.npy", "data"}
    assert str(tmp_path) not in result.stdout
    assert (first["metrics"], first["protocol"]) == (second["metrics"], second["protocol"])
    assert first["metrics"]["mse"]["value"] == 0  # the zeros in the holes would count as errors


def test_results_may_not_go_where_they_would_become_data(save, grey):
    with pytest.raises(harness.UsageError, match="is inside"):
        harness.run("mean", "strokes", dataset=Path(save.pictures(grey)), out="data/out", jobs=0)


def test_a_folder_is_read_once_for_all_models(save, cli, grey):
    Path(save.pictures(grey), "notes.txt").touch()
    result = cli(
        "run", "--dataset", "data", "--task", "strokes", "--model", "mean", "--model", "knn"
    )
    assert (result.returncode, result.stderr.count("Passed over: notes.txt.")) == (0, 1)
