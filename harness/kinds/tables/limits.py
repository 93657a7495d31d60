"""The limits on a table's size. Readers check them before they take the memory."""

from ...errors import UsageError

MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 2_000_000, 1000, 50_000_000
MOST_CATEGORIES = 256
MOST_BYTES = 2**30
MOST_GROWTH = 200  # times its own size, to which a packed file may unpack
HARMLESS_BYTES = 2**27  # which any file may unpack to


def check_size(rows: int, columns: int) -> None:
    """Refuse a table with too many rows, columns or cells."""
    for what, size, most in [
        ("rows", rows, MOST_ROWS),
        ("columns", columns, MOST_COLUMNS),
        ("cells", rows * columns, MOST_CELLS),
    ]:
        if size > most:
            raise UsageError(f"It has at least {size:,} {what}, and the limit is {most:,}.")


def check_bytes(unpacked: int, stored: int) -> None:
    """Refuse content that is too large, in itself or for the bytes in which it is stored."""
    if unpacked > MOST_BYTES:
        raise UsageError(f"It holds over {MOST_BYTES >> 30} GiB, which is the limit.")
    if unpacked > max(HARMLESS_BYTES, MOST_GROWTH * stored):
        raise UsageError(
            f"It unpacks to over {HARMLESS_BYTES >> 20} MiB and over {MOST_GROWTH} times its "
            "size, which is the limit. If that is right, save it as plain CSV."
        )
