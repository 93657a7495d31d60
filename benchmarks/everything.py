"""Times every model and command, from the command line and from Python, at three sizes.

    python benchmarks/everything.py [WORD]...

Words choose the rows whose names hold them, and `tiny`, `usual` and `tenfold` choose sizes. Exits
with 1 if a target is missed.

Each cell is a new process from start to exit, with no stored fit: the seconds of the command, then
of the Python call, and the larger peak of memory over all processes. The command uses a worker,
and the call does not. The usual size, of which tiny is a small part, is:

- for an image model and `inspect`, MNIST, with all of the set-up, 20 steps and 20 images scored;
- for a model of tables, 100,000 rows of 10 columns, with 20 steps and 500 rows scored;
- for scoring, kept answers, `cases` and `score`, 10,000 digits and a model that takes no time;
- for an inference method 200 networks, and for a model of fields 5 fields;
- for a run on own data, 60,000 digits in an array or 600 in files;
- for `fill`, that table, 6,000 digits, 600 files or a photograph of 2.4 megapixels, and two draws;
- for `leaderboard` and `compare`, 100 records.
"""

import contextlib
import io
import itertools
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from measure import python
from msgspec.structs import replace
from PIL import Image
from scratches import scratched
from sklearn.datasets import load_sample_image
from tabulate import tabulate
from workloads import SIZES

import harness
from harness.results import records
from harness.running.registry import Registry
from harness_plugins.mnist import Mnist
from harness_tasks.corruptions import hole

PLUGIN = str(Path(__file__).with_name("workloads.py").resolve())
TASKS = {"sample": "inpaint-12x12", "predict": "inpaint-12x12"}
TASKS |= {"marginals": "marginals", "refine": "refine", "segment": "segment"}
ROWS_TASKS = {harness.Table: "dropout-25", harness.Series: "outage-20"}
SCORED = 20  # test images, in a model's row
MOST_GROWTH = 12  # for ten times the input
MOST_SHARE = 0.1


@dataclass(frozen=True)
class Case:
    name: str
    command: str
    call: str | None = None  # the same from Python
    prepare: Callable[[Path, float], None] = lambda folder, size: None
    sizes: tuple[str, ...] = tuple(SIZES)
    environment: dict[str, str] = field(default_factory=dict)
    most_seconds: float = np.inf  # of the command, at its largest size


def run_case(
    name: str, model: str, task: str, limit: int | None = None, dataset: str = "digits", **fields
) -> Case:
    """From Python there is no worker process, which is the other way to run."""
    flags = f"--plugin {shlex.quote(PLUGIN)} --dataset {dataset}" + f" --limit {limit}" * bool(
        limit
    )
    keywords = f"plugins={PLUGIN!r}, dataset={dataset!r}, limit={limit}, jobs=0"
    call = f"assert harness.run({model!r}, {task!r}, {keywords})[0].status == 'ok'"
    return Case(name, f"run --model {model} --task {task} {flags}", call, **fields)


def model_cases() -> Iterator[Case]:
    """A case for each class of each model, in the order of their tasks."""
    registry, cases = Registry(), {task: [] for task in [*TASKS.values(), *ROWS_TASKS.values()]}
    for name in sorted(registry.entries["model"]):
        settings = {"environment": {"MODEL": name}}
        for cls in registry.find("model", name).load_all():
            if not (cls.handles and cls.handles[0] in ROWS_TASKS):
                task = next(task for method, task in TASKS.items() if hasattr(cls, method))
                limit = SCORED if task == "inpaint-12x12" else None
                cases[task].append(run_case(name, "short", task, limit, **settings))
            elif not cls.reference:  # a coverage task's reference does no work of its own
                kind, task = cls.handles[0].__name__.lower(), ROWS_TASKS[cls.handles[0]]
                own = {"limit": 500, "dataset": "rows.csv", "prepare": write_table}
                own = own if kind == "table" else {"dataset": "steps"}
                cases[task].append(run_case(f"{name}: {kind}", "short", task, **own, **settings))
    return itertools.chain(*cases.values())


def write_records(folder: Path, size: float) -> None:
    """Variations on a real record, each with its blocks and its pictures: 100 at the usual size."""
    rng = np.random.default_rng(0)
    with contextlib.redirect_stderr(io.StringIO()):
        (specimen,) = harness.run("mean", "inpaint-12x12", limit=500, out=folder / "one", jobs=0)
    runs = itertools.product(range(10), range(20), range(5))
    for (board, model, seed), side in itertools.product(
        itertools.islice(runs, int(100 * size)), ["base", "new"]
    ):
        factor = 1 + model / 100 + rng.normal(0, 0.002)
        metrics = {
            name: replace(
                score,
                value=factor * score.value,
                blocks=np.round(rng.normal(factor, 0.02, 100) * score.blocks, 7).tolist(),
            )
            for name, score in specimen.metrics.items()
        }
        names = {"task": f"task-{board}", "model": f"model-{model}"}
        records.write(replace(specimen, **names, seed=seed, metrics=metrics), folder / side)


def holed_digits(count: float) -> tuple[np.ndarray, np.ndarray]:
    digits = Mnist().load(harness.Context())[0].images[np.arange(int(count)) % 60_000]
    return digits.values[:, 0] * 255, hole(digits, np.random.default_rng(0), 12, 12)[:, 0]


def write_array(count: int) -> Callable[[Path, float], None]:
    def write(folder: Path, size: float) -> None:
        images, observed = holed_digits(count * size)
        np.savez(folder / "data.npz", images=images, observed=observed)

    return write


def write_pictures(folder: Path, size: float) -> None:
    (folder / "data").mkdir()
    for index, (grey, known) in enumerate(zip(*holed_digits(max(600 * size, 30)), strict=True)):
        Image.fromarray(np.dstack([grey, known * np.uint8(255)])).save(folder / f"data/{index}.png")


def write_table(folder: Path, size: float) -> None:
    """100,000 rows at the usual size, of eight numbers and two categories, with 5% of gaps."""
    rng, count = np.random.default_rng(0), int(100_000 * size)
    numbers = np.exp(
        rng.normal(size=(count, 3)) @ rng.normal(size=(3, 10)) / 3
        + rng.normal(size=(count, 10)) / 5
    )
    frame = pd.DataFrame(numbers.round(3), columns=list("abcdefghij"))
    for name in "ij":
        frame[name] = pd.qcut(frame[name], 4, list("wxyz"))
    frame.mask(rng.random(frame.shape) < 0.05).to_csv(folder / "rows.csv", index=False)


def write_photograph(folder: Path, size: float) -> None:
    """2.4 megapixels at the usual size, with two scratches."""
    pixels = np.asarray(
        Image.fromarray(load_sample_image("china.jpg")).resize(
            [round(s * size**0.5) for s in (1897, 1265)]
        )
    )
    Image.fromarray(scratched(pixels, 2, 3)[0]).save(folder / "photo.png", compress_level=1)


def write_answers(folder: Path, size: float) -> None:
    options = [
        "--plugin",
        PLUGIN,
        "--dataset",
        "digits",
        "--task",
        "inpaint-12x12",
        "--out",
        "cases",
    ]
    python(
        ["-m", "harness", "cases", *options],
        folder,
        {"SIZE": {v: k for k, v in SIZES.items()}[size]},
    )
    values = np.load(folder / "cases/test.npz")["values"]
    np.savez(folder / "answers.npz", draws=np.broadcast_to(values, (8, *values.shape)))


def command_cases() -> Iterator[Case]:
    yield run_case("run: scoring, inpaint-12x12", "idle", "inpaint-12x12")
    yield run_case("run: scoring, varying-observation", "idle", "varying-observation")
    own = {"data.npz": ("array", 60_000), "data": ("pictures", 0)}
    for path, (kind, count) in own.items():
        yield Case(
            f"run: own {kind}",
            f"run --model mean --task strokes --limit {SCORED} --dataset {path}",
            f"harness.run('mean', 'strokes', limit={SCORED}, dataset={path!r}, jobs=0)",
            write_array(count) if count else write_pictures,
        )
        yield Case(
            f"fill: {kind}",
            f"fill {path} --model mean --draws 2 --out results",
            f"harness.fill({path!r}, 'mean', 'results', draws=2)",
            write_array(count // 10) if count else write_pictures,
        )
    plugin = f"--plugin {shlex.quote(PLUGIN)}"
    digits = f"--dataset digits --task inpaint-12x12 {plugin}"
    yield Case("run: kept answers", f"run --model idle --keep-answers {digits}")
    yield Case("cases", f"cases {digits} --out results")
    yield Case("score", f"score cases answers.npz --name theirs {plugin}", None, write_answers)
    for name, path, model, write in (
        ("table", "rows.csv", "gaussian", write_table),
        ("photograph", "photo.png", "mixture", write_photograph),
    ):
        command = f"fill {path} --model {model} --draws 2 --out results"
        yield Case(
            f"fill: {name}",
            command,
            f"harness.fill({path!r}, {model!r}, 'results', draws=2)",
            write,
        )
    yield Case(
        "inspect",
        f"inspect --model short --dataset digits --plugin {shlex.quote(PLUGIN)}",
        f"harness.fit('short', 'inpaint-12x12', dataset='digits', plugins={PLUGIN!r})"
        ".figures(harness.Context())",
        environment={"MODEL": "dlt"},
    )
    reading = "harness.read_records('base')"
    yield Case("leaderboard", "leaderboard base", reading, write_records, most_seconds=2)
    yield Case("leaderboard: html", "leaderboard base --format html", None, write_records)
    yield Case("compare", "compare base new", None, write_records, most_seconds=2)
    yield Case("check", "check --model mean", sizes=("tiny",))
    yield Case("describe", "describe dlt", sizes=("tiny",))
    yield Case("new", "new mine", sizes=("tiny",))
    yield Case("list", "list", sizes=("tiny",), most_seconds=0.4)
    yield Case("--help", "--help", sizes=("tiny",), most_seconds=0.4)


def measure(case: Case, size: str, scratch: Path) -> list[tuple[float, int]]:
    """The command and the call, each with no stored fit or result. Compiled code is kept."""
    ways = [["-m", "harness", *shlex.split(case.command)]]
    ways += [["-c", f"import harness; {case.call}"]] if case.call else []
    with tempfile.TemporaryDirectory() as name:
        folder, found = Path(name), []
        case.prepare(folder, SIZES[size])
        environment = case.environment | {
            "SIZE": size,
            "HARNESS_CACHE_DIR": str(folder / "results" / ".cache"),
            "PYTHONDONTWRITEBYTECODE": "",  # an installed package has bytecode
            "NUMBA_CACHE_DIR": str(scratch),
        }
        for arguments in ways:
            found.append(python(arguments, folder, environment))
            shutil.rmtree(folder / "results", ignore_errors=True)
    return found


def misses(case: Case, costs: dict[str, list[tuple[float, int]]]) -> Iterator[str]:
    if (taken := max(one[0][0] for one in costs.values())) > case.most_seconds:
        yield f"{case.name} took {taken:.2f} s, over {case.most_seconds} s"
    if (
        costs.keys() >= {"usual", "tenfold"}
        and (growth := np.divide(costs["tenfold"], costs["usual"]).max()) > MOST_GROWTH
    ):
        yield f"{case.name} grew {growth:.1f} times, over {MOST_GROWTH}"


def cell(costs: list[tuple[float, int]]) -> str:
    seconds = " / ".join(f"{taken:.1f}" for taken, _ in costs)
    return costs and f"{seconds} s, {max(peak for _, peak in costs) / 1e9:.2f} GB"


def main(words: list[str]) -> int:
    sizes = [size for size in SIZES if size in words] or list(SIZES)
    words = [word for word in words if word not in SIZES]

    def chosen(name: str) -> bool:
        return not words or any(word in name for word in words)

    rows, missed = [], []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        measure(
            run_case("", "short", "inpaint-12x12", environment={"MODEL": "dlt"}), "tiny", scratch
        )
        for case in (case for case in [*model_cases(), *command_cases()] if chosen(case.name)):
            costs = {size: measure(case, size, scratch) for size in case.sizes if size in sizes}
            if not costs:
                continue
            rows.append([case.name, *(cell(costs.get(size, [])) or "" for size in SIZES)])
            missed += misses(case, costs)
            print(*rows[-1], sep=" | ", file=sys.stderr)
        print(tabulate(rows, ["command / Python", *SIZES], "github"))
        if chosen("main job") and "usual" in sizes:
            job = "run --task inpaint-12x12 --device cpu --model "
            (whole, _), (own, _) = (
                measure(Case("", job + model), "usual", scratch)[0]
                for model in ("dlt", f"idle --plugin {shlex.quote(PLUGIN)}")
            )
            print(
                f"\nThe main job takes {whole:.1f} s, and {own:.1f} s ({own / whole:.1%}) is ours."
            )
            missed += ["The harness's share is too large"] * (own > MOST_SHARE * whole)
    print(*(f"MISSED: {line}" for line in missed), sep="\n")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
