import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import harness

MODELS = '''
import ctypes, os, random, signal, subprocess, sys, time
from pathlib import Path

DIARY = Path({diary!r})

def note(event):
    with DIARY.open("a") as file:
        file.write(f"{{event}} {{os.getpid()}}\\n")

class Learner(harness.Model):
    """Fits a random shade, and notes each fit and each answer."""

    shift: float = 0.0

    def fit(self, train, ctx):
        note("fit")
        self.shade = train.scaled().mean() + ctx.rng.random() / 10 + self.shift

    def predict(self, images, ctx):
        note("answer")
        return np.full(images.values.shape, self.shade)

class Stored(Learner):
    def save(self, folder):
        np.save(folder / "shade.npy", self.shade)

    def load(self, folder):
        self.shade = np.load(folder / "shade.npy")

class Supervised(Stored):
    def fit(self, train, ctx):
        note("fit")
        self.shade = np.mean(ctx.corruption(train, ctx.rng))

class Keeper(Learner):
    """Keeps the context, and so may read the corruption later."""

    def fit(self, train, ctx):
        super().fit(train, ctx)
        self.ctx = ctx

class Wild(harness.Model):
    """Ignores ctx.rng for the global generators."""

    def fit(self, train, ctx):
        self.p = (random.random() + np.random.random()) / 2

    def sample(self, images, draws, ctx):
        return np.random.random((draws, *images.values.shape)) < self.p * random.random()

class Faulty(harness.Model):
    """Goes wrong in the way that it is told to."""

    fault: str = "raise"
    message: str = "no luck"

    def accept(self, inputs):
        if self.fault == "decline":
            raise harness.UsageError("it wants colour.")
        if self.fault == "crash-early":
            os._exit(4)
        if self.fault == "hang-early":
            note("hang")
            time.sleep(600)

    def predict(self, images, ctx):
        answer = np.zeros(images.values.shape)
        match self.fault:
            case "raise":
                raise RuntimeError(self.message)
            case "quit":
                sys.exit(0)
            case "nan":
                return answer + np.nan
            case "shape":
                return answer[1:]
            case "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            case "orphan" | "orphan-and-crash":
                line = "sleep 600 > /dev/null 2>&1 & echo $!"
                pid = subprocess.check_output(line, shell=True, start_new_session=True)
                note(f"hang {{int(pid)}}")
                if self.fault != "orphan":
                    os.kill(os.getpid(), signal.SIGKILL)
            case "busy":  # a call into C that never lets another thread run
                note("hang")
                ctypes.PyDLL(None).sleep(600)
            case "hang" if not DIARY.with_name("released").exists():
                child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
                note(f"hang {{child.pid}}")
                child.wait()
        return answer

class Mute(harness.Model):
    """Answers nothing."""

MODELS = Learner, Stored, Supervised, Keeper, Wild, Faulty, Mute

@harness.hookimpl
def harness_models():
    return {{cls.__name__.lower(): cls for cls in MODELS}}
'''


class Diary:
    """What the models did, in whichever process."""

    def __init__(self, path: Path):
        self.path = path
        path.touch()

    def pids(self, event):
        lines = [line.split() for line in self.path.read_text().splitlines()]
        return [int(pid) for name, *pids in lines if name == event for pid in pids]

    def count(self, event):
        return len(self.pids(event))

    def release(self):
        """From now on the fault "hang" answers like any model."""
        self.path.with_name("released").touch()


@pytest.fixture
def diary(tmp_path):
    return Diary(tmp_path / "diary.txt")


@pytest.fixture
def plugins(toy, plugin, diary):
    return [toy, plugin(MODELS.format(diary=str(diary.path)), "zoo.py")]


@pytest.fixture
def run(plugins):
    """`harness.run` on the toy data, in this process unless `jobs` says otherwise."""

    def call(model, task="inpaint-3x3", *, extra=(), **arguments):
        arguments = {"dataset": "toy", "device": "cpu", "jobs": 0} | arguments
        return harness.run(model, task, plugins=[*plugins, *extra], **arguments)

    return call


@pytest.fixture
def command(plugins):
    """The arguments of `harness run` on the toy data: `cli(*command("--model coin"))`."""

    def arguments(line):
        task = "" if "--task" in line else "--task inpaint-3x3"
        files = [word for path in plugins for word in ("--plugin", str(path))]
        return ["run", *files, *f"--dataset toy {task} {line}".split()]

    return arguments


@pytest.fixture
def launch():
    """Starts `python -m MODULE ...` in a process group of its own, and clears up after it."""
    started = []

    def start(*arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        line = [sys.executable, "-m", *map(str, arguments)]
        started.append(subprocess.Popen(line, text=True, start_new_session=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def until():
    """Waits for a condition. The limit only keeps a failing test from hanging."""

    def wait(condition):
        for _ in range(1200):
            if found := condition():
                return found
            time.sleep(0.05)
        pytest.fail("The condition never came true.")

    return wait


@pytest.fixture
def gone():
    def has_ended(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return has_ended
