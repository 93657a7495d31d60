import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms
from PIL.PngImagePlugin import PngInfo

import harness


@pytest.fixture
def known(ctx):
    return ctx.rng.random((24, 9, 7)) > 0.2


@pytest.fixture
def holed(save, colour, known):
    return save.pictures(
        np.concatenate([colour, known[..., None] * np.uint8(255)], 3), "in/a/{}.png"
    )


def read(folder):
    return np.stack([np.asarray(Image.open(f"{folder}/a/{index}.png")) for index in range(24)])


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("options", [[], ["--levels", 4, "--resize", 6]])
def test_pictures_are_filled_and_known_pixels_stay(cli, holed, colour, known, options):
    before = contents(holed)
    result = cli("fill", holed, "--model", "mean", "--out", "out", "--draws", 3, *options)
    made = ["completed", "draw-1", "draw-2", "draw-3", "preview.png", "uncertainty"]
    assert result.stdout.split() == [f"out/{name}" for name in made], result.stderr
    assert sorted(path.name for path in Path("out").iterdir()) == made
    for name in made[:4]:
        np.testing.assert_array_equal(read(f"out/{name}")[known], colour[known])
    assert abs(read("out/completed")[~known].mean() - 127) < 10
    assert (read("out/draw-1") != read("out/draw-2"))[~known].mean() > (0.1 if options else 0.5)
    assert read("out/uncertainty")[known].max() == 0 < read("out/uncertainty")[~known].mean()
    assert contents(holed) == before


@pytest.mark.parametrize("dtype", [np.float64, np.float16, np.uint16])
def test_arrays_keep_their_type_their_layout_and_every_known_bit(save, ctx, known, dtype):
    white = 65535 if dtype is np.uint16 else 1
    shades = ctx.rng.random((24, 1, 1, 3)) * 0.9 + ctx.rng.random((24, 9, 7, 3)) / 10
    truth = (shades * white).astype(dtype)
    images = truth * known[..., None]
    path = save.npz(
        x_train=images[:20], observed_train=known[:20], x_val=images[20:], observed_val=known[20:]
    )
    harness.fill(path, "interpolate", "out", jobs=0)
    completed, *draws, uncertainty = (
        np.concatenate([np.load(f"out/{name}/x_{part}.npy") for part in ("train", "val")])
        for name in ("completed", *(f"draw-{n}" for n in range(1, 9)), "uncertainty")
    )
    assert (completed.dtype, completed.shape) == (truth.dtype, truth.shape)
    np.testing.assert_array_equal(completed[known], truth[known])
    assert abs(completed / white - shades)[~known].mean() < 0.1
    squares = np.square(np.array(draws, float) - completed).mean(0)[~known]
    assert not uncertainty[known].any()
    assert np.corrcoef(uncertainty[~known].ravel().astype(float) ** 2, squares.ravel())[0, 1] > 0.99


def test_names_that_differ_in_their_suffix_stay_apart(save, holed, colour):
    save.pictures(colour[:1], "in/a/{}.bmp")
    harness.fill(holed, "knn", "out", jobs=0)
    assert sorted(path.name for path in Path("out").iterdir()) == ["completed", "preview.png"]
    np.testing.assert_array_equal(Image.open("out/completed/a/0.bmp.png"), colour[0])
    assert len(contents("out/completed")) == 25


def test_the_preview_of_one_hole_fits_a_screen(save):
    field = np.sin(np.indices((100, 160)).sum(0) / 20)
    field[40:50, 70:80] = np.nan
    harness.fill(save.npy(field), "interpolate", "out", draws=2, jobs=0)
    width, height = Image.open("out/preview.png").size
    assert 3 * height < width < 1500


def test_an_archive_cannot_name_a_file_outside_the_folder(save, grey, known):
    harness.fill(
        save.npz(**{"../../up": np.where(known, grey, np.nan)}), "mean", "out", draws=2, jobs=0
    )
    assert not np.isnan(np.load("out/completed/up.npy")).any()


@pytest.mark.parametrize("out", ["in", "in/a", "in/new", "out"])
def test_nothing_is_overwritten(holed, out):
    harness.fill(holed, "mean", "out", draws=2, jobs=0)
    before = contents(".")
    with pytest.raises(harness.UsageError, match=r"is inside|never overwritten"):
        harness.fill(holed, "mean", out, jobs=0)
    assert contents(".") == before


def test_complete_images_and_wrong_models_are_refused(save, grey, holed):
    with pytest.raises(harness.UsageError, match="nothing to fill"):
        harness.fill(save.npy(grey), "mean", "out", jobs=0)
    with pytest.raises(harness.UsageError, match=r"needs sample\(\) or predict"):
        harness.fill(holed, "exact", "out", jobs=0)
    assert not Path("out").exists()


def test_a_model_that_fails_leaves_nothing_behind(cli, holed, plugin):
    broken = plugin(
        """
        class Broken(harness.Model):
            def predict(self, images, ctx):
                return images.scaled() + np.nan

        @harness.hookimpl
        def harness_models():
            return {"broken": Broken}
        """
    )
    result = cli("fill", holed, "--model", "broken", "--plugin", broken, "--out", "out")
    assert (result.returncode, Path("out").exists()) == (1, False)
    assert "Failed: predict() returned NaN" in result.stderr


@pytest.mark.parametrize("model", ["knn", "interpolate"])
def test_a_level_comes_back_as_the_shades_that_it_stands_for(save, known, model):
    shades = np.where(known[..., None], np.float32([60, 10, 200]), np.nan)
    harness.fill(save.npy(np.tile(shades, (9, 1, 1, 1))), model, "out", levels=4, jobs=0)
    assert abs(np.load("out/completed/data.npy") - [60, 10, 200]).max() < 2


def test_holes_smaller_than_a_resized_pixel_get_the_shade_around_them(save, ctx):
    flat = np.where(ctx.rng.random((24, 32, 32)) < 0.1, np.nan, 220.0)
    harness.fill(save.npy(flat), "interpolate", "out", resize=4, jobs=0)
    np.testing.assert_allclose(np.load("out/completed/data.npy"), 220, atol=1e-3)


def test_profile_and_text_are_kept(save, colour, known):
    profile, text = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), PngInfo()
    text.add_text("Author", "Ångström")
    pictures = np.concatenate([colour, known[..., None] * np.uint8(255)], 3)
    save.pictures(pictures, icc_profile=profile, pnginfo=text, dpi=(254, 254))
    save.pictures(colour[:1], "data/{}.jpg", icc_profile=profile, comment="a note")
    harness.fill("data", "mean", "out", draws=2, jobs=0)
    png, jpeg = (Image.open(f"out/draw-1/{name}") for name in ("0.png", "0.jpg.png"))
    assert png.info["icc_profile"] == jpeg.info["icc_profile"] == profile
    assert (png.text, jpeg.text) == ({"Author": "Ångström"}, {"Comment": "a note"})
    assert png.info["dpi"] == pytest.approx((254, 254))
    assert "icc_profile" not in Image.open("out/uncertainty/0.png").info


def test_no_output_takes_the_name_of_another(save, holed, colour):
    save.pictures(colour[:1], "in/b.bmp")
    save.pictures(colour[1:2], "in/b.bmp.png")
    harness.fill(holed, "knn", "out", jobs=0)
    np.testing.assert_array_equal(Image.open("out/completed/b.bmp.png"), colour[1])
    np.testing.assert_array_equal(Image.open("out/completed/b.bmp.png.png"), colour[0])


def test_sixteen_bits_are_kept_or_the_file_is_refused(save, grey, known):
    deep = (grey.astype(int) * 256 + 7).astype(">u2")
    Path("data").mkdir()
    for index, image in enumerate(deep):
        Path(f"data/{index}.pgm").write_bytes(b"P5 7 9 65535 " + image.tobytes())
    save.pictures(~known[:1], "hole.png")
    harness.fill("data", "mean", "out", holes="hole.png", train="data", draws=2, jobs=0)
    filled = np.asarray(Image.open("out/completed/3.pgm.png"))
    np.testing.assert_array_equal(filled[known[0]], deep[3][known[0]])
    Path("data/0.ppm").write_bytes(b"P6 7 9 65535 " + deep[:3].tobytes())
    with pytest.raises(harness.UsageError, match=r"0\.ppm has several channels of 16 bits"):
        harness.fill("data", "mean", "other", holes="hole.png", jobs=0)


def test_one_picture_a_zip_and_flat_columns_come_back_as_they_went_in(save, holed, grey, known):
    harness.fill("in/a/0.png", "mean", "one", train=holed, jobs=0)
    assert Image.open("one/completed/0.png").size == (7, 9)
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("../../up.png", Path("in/a/0.png").read_bytes())
    harness.fill("in.zip", "mean", "zipped", train=holed, jobs=0)
    assert [path.name for path in Path("zipped/completed").iterdir()] == ["up.png"]
    columns = np.where(known, grey, np.nan).reshape(24, -1).T
    harness.fill(save.npy(columns), "mean", "flat", shape="9x7", jobs=0)
    filled = np.load("flat/completed/data.npy")
    np.testing.assert_array_equal(np.where(np.isnan(columns), np.nan, filled), columns)
