"""The runner: carries a job out in this process, and gives its record."""

import pickle
import time
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from ..contract import options
from ..contract.examinee import Examinee
from ..contract.examples import Corruption
from ..errors import explain
from ..results.records import Record, Seconds, failed, now, one_line
from ..support.hashing import digest
from ..support.latest import Latest
from ..support.progress import log, reporter, say
from .fitting import Fitter, Lesson
from .jobs import Entrant, Job, Problem
from .listener import Listener
from .preparing import Preparer
from .readers import name_of_kind
from .registry import Registry, Role
from .request import Plugins, Scoring
from .reuse.fits import Fit
from .reuse.keys import Code, Key, Keys, Training, can_be_stored, of_metric

MOST_STORED_REFITS = 4  # of one run: those of a table's masks, and not hundreds of replications

Result = tuple[Record, bytes | None]  # with the file of its answers, if they are to be kept


class Runner:
    """Carries out jobs, and keeps the latest data, cases and fit for the next.

    Args:
        plugins: The code that is not installed.
        preloaded: Datasets by their sources, pickled, since their classes may be a plugin's.
        clock: Starts and stops the clock of `--timeout`.
    """

    def __init__(
        self, plugins: Plugins, preloaded: bytes | None = None, clock: Callable[[bool], Any] = bool
    ) -> None:
        self.registry = Registry(plugins.plugins, plugins.classes)
        self.preparer = Preparer(self.registry, pickle.loads(preloaded) if preloaded else {})
        self.fitter = Fitter(self.registry, self.preparer.copy_for_model, clock)
        self._codes: dict[tuple[Role, str], Code] = {}
        self._digests = Latest[tuple[Training, str]]()

    def run(self, job: Job) -> Result:
        """Carry a job out, unless its stored record stands and has all that is asked for."""
        keys, outline = self.keys(job.entrant, job.problem), self.outline(job.entrant, job.problem)
        earlier = job.stored if job.stored and keys.stand_for(job.stored) else None
        if earlier and (job.answered or not job.scoring.keep_answers):
            added = self._metric_keys(job.scoring).items()
            if all(earlier.added.get(name, "") == key.value() for name, key in added):
                return earlier, None
        say(f"Running {job}")

        def examine(listener: Listener) -> Record:
            record = self._examine(job, outline, listener)
            keys.remember()
            return replace(record, key=keys.of_run(), code=keys.code())

        try:
            return self.listen_to(examine, job.problem, job.scoring, earlier)
        except (Exception, SystemExit) as error:
            log.debug("%s failed", job, exc_info=True)
            return failed(replace(outline, code=keys.code()), explain(error)), None

    def listen_to(
        self,
        examine: Callable[[Listener], Record],
        problem: Problem,
        scoring: Scoring,
        earlier: Record | None = None,
    ) -> Result:
        """Return the record that `examine` makes, with the metrics and answers that are asked for.

        The columns that were added to an `earlier` record of the same result stay.
        """
        added, data = (
            self._metric_keys(scoring),
            problem.source and self.preparer.data(problem.source),
        )
        kind = (
            name_of_kind(self.registry, data.test.examples) if data and scoring.keep_answers else ""
        )
        metrics = {name: key.code.classes[0] for name, key in added.items()}
        record = examine(listener := Listener(metrics, scoring.keep_answers, kind))
        for key in added.values():
            key.remember()
        scores = listener.scores(record.metrics)
        versions = {name: added[name].value() or "" for name in scores}
        if earlier:
            versions |= {name: one for name, one in earlier.added.items() if name not in added}
            scores |= {name: earlier.metrics[name] for name in versions.keys() - scores.keys()}
        errors = {name: one_line(error) for name, error in listener.errors.items()}
        record = replace(record, metrics=record.metrics | scores, added=versions, lost=errors)
        # A record that cannot be read back, with a NaN in it say, would block its folder.
        text = replace(record, status="ok", finished=now()).to_json()
        return msgspec.json.decode(text, type=Record), listener.kept()

    def outline(self, entrant: Entrant, problem: Problem) -> Record:
        """Return all of a job's record that is known before it runs."""
        cases = self.preparer.cases(problem)
        return replace(
            self.preparer.outline(problem, cases, entrant.name, entrant.device),
            options=options.as_json(entrant.options),
            resolved_options=self.fitter.resolved_options(entrant),
            reference=getattr(self.fitter.class_of(entrant), "reference", False) is True,
            code=self.keys(entrant, problem).code(),
        )

    def offer(self, entrant: Entrant, problem: Problem) -> None:
        """Show the model the problem's data. It declines with a `UsageError`."""
        self.fitter.offer(entrant, self.preparer.cases(problem).specimen, problem.seed)

    def fit(self, job: Job) -> Fit:
        """Return the job's model, fitted to the training data of its first round."""
        cases, keys = self.preparer.cases(job.problem), self.keys(job.entrant, job.problem)
        lesson = Lesson(cases.train, cases.corruption, job.problem.seed)
        return self.fitter.fit(job.entrant, lesson, keys, job.force)

    def fit_to(
        self, entrant: Entrant, lesson: Lesson, task: str | None = None, force: bool = False
    ) -> Fit:
        """Return a model that is fitted to any data. `task` is the one whose corruption it is."""
        training = Training.of(
            lesson.train, lesson.corruption, self.code("task", task) if task else None
        )
        return self.fitter.fit(entrant, lesson, self._keys(entrant, lesson.seed, training), force)

    def code(self, role: Role, name: str) -> Code:
        if (role, name) not in self._codes:
            self._codes[role, name] = Code(self.registry.find(role, name), self.registry.packages)
        return self._codes[role, name]

    def keys(self, entrant: Entrant, problem: Problem) -> Keys:
        """Return the keys of a job's fit and record."""

        def digests() -> tuple[Training, str]:
            cases = self.preparer.cases(problem)
            data = problem.source and self.preparer.data(problem.source)
            # The task's protocol may leave out some of what it scores against.
            scored = options.as_json(cases.protocol), data and (data.train.labels, data.test)
            limits = problem.limit, problem.train_limit, problem.split
            trainer = self.code("task", problem.train_task or problem.task)
            return Training.of(cases.train, cases.corruption, trainer), digest(scored, limits)

        task = self.code("task", problem.task)
        training, scored = self._digests.get(problem, digests)
        return self._keys(entrant, problem.seed, training).for_run(task, scored)

    def _keys(self, entrant: Entrant, seed: int, training: Training) -> Keys:
        code, resolved = self.code("model", entrant.name), self.fitter.resolved_options(entrant)
        return Keys.of(code, entrant, resolved, training, seed)

    def _metric_keys(self, scoring: Scoring) -> dict[str, Key]:
        return {name: of_metric(self.code("metric", name)) for name in scoring.metric}

    def _examine(self, job: Job, outline: Record, listener: Listener) -> Record:
        entrant, problem = job.entrant, job.problem
        self.offer(entrant, problem)
        first, cases = self.fit(job), self.preparer.cases(problem)
        refits: list[tuple[float, float]] = []  # what each fit first took, and what it took now

        def refit(train: Any, corruption: Corruption | None, seed: int) -> object:
            began, lesson = time.perf_counter(), Lesson(train, corruption or cases.corruption, seed)
            if len(refits) < MOST_STORED_REFITS and can_be_stored(type(first.model)):
                fit = self.fit_to(entrant, lesson, problem.task, job.force)
            else:
                fit = self.fitter.train(entrant, lesson)
            refits.append((fit.seconds, time.perf_counter() - began))
            return fit.model

        wanted, progress = listener if listener.wanted else None, reporter(entrant.name)
        model = Examinee(first.model, problem.seed, entrant.device, progress, wanted, refit)
        start = time.perf_counter()
        with self.fitter.timed():
            outcome = self.preparer.task(problem.task).evaluate(cases, model)
        fitting = first.seconds + sum(at_first for at_first, _ in refits)
        evaluating = time.perf_counter() - start - sum(this_time for _, this_time in refits)
        seconds = Seconds(round(fitting, 3), round(evaluating, 3))
        found: Any = {"metrics": outcome.metrics, "figures": outcome.figures}
        return replace(outline, seconds=seconds, curves=first.curves, **found)
