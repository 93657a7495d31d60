import itertools

from harness.running import suites
from harness.running.request import Models, Problems
from harness_plugins.latent_trees.models import QuadTree

MODELS = ["dlt", "quadtree", "rbm", "unet"]
DATASETS = ["mnist", "fashion-mnist"]
TABLE_1 = set(itertools.product(MODELS, DATASETS, ["complete", "incomplete"]))


def runs(task):
    grids = [(e.part(Models), e.part(Problems)) for e in suites.entries(suites.load("paper"))]
    axes = [(m.model, p.dataset, p.train_on) for m, p in grids if task in p.task]
    return {run for names in axes for run in itertools.product(*names)}


def test_the_paper_suite_runs_both_tables():
    assert runs("inpaint-12x12") == TABLE_1
    assert runs("varying-observation") == {
        (model, dataset, "complete" if model == "unet" else "incomplete")
        for model, dataset in itertools.product(MODELS, DATASETS)
    }


def test_the_paper_suite_pins_the_objectives_and_the_sampler():
    assert suites.load("paper").defaults["options"] == {
        "dlt": {"objective": "likelihood", "sampler": "paper"},
    }
    assert QuadTree.objective == "likelihood"


def test_every_cell_of_table_1_has_one_published_figure():
    errors, likelihoods = suites.load("paper").published
    cells = [(figure.model, figure.dataset, figure.train_on) for figure in errors.values]
    assert sorted(cells) == sorted(TABLE_1)
    assert (errors.metric, likelihoods.metric, len(likelihoods.values)) == ("mse", "objective", 4)
