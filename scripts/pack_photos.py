"""Rebuild the packaged photographs: python scripts/pack_photos.py"""

from PIL import Image
from skimage import data
from sklearn.datasets import load_sample_image

from harness_plugins.photos import FOLDER, PARTS, SIDE

if __name__ == "__main__":
    for name in (name for part in PARTS for name in part):
        pixels = getattr(data, name)() if hasattr(data, name) else load_sample_image(f"{name}.jpg")
        rows, columns = (side // SIDE * SIDE for side in pixels.shape[:2])
        # Lossless, so that every decoder gives the same values and so the same protocol.
        Image.fromarray(pixels[:rows, :columns]).save(
            FOLDER / f"{name}.webp", lossless=True, method=6
        )
