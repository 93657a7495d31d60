import harness

PLACES = 4
THICKNESS = 3
FLIPPED = 0.02


class Bars(harness.Dataset):
    """Two crossing bars with noise: 2,000 + 500 binary images of 12x12."""

    public = True

    def load(self, ctx: harness.Context) -> tuple[harness.Split, harness.Split]:
        places = ctx.rng.multinomial(1, [1 / PLACES] * PLACES, size=(2, 2500, 1))
        rows, columns = places.repeat(THICKNESS, axis=-1)
        clean = rows[..., :, None] | columns[..., None, :]
        split = harness.Split(harness.Images(clean ^ (ctx.rng.random(clean.shape) < FLIPPED)))
        return split[:2000], split[2000:]
