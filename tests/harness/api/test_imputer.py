"""`harness.Imputer`, as scikit-learn and its users call it."""

import pickle
import random
import subprocess
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import harness
from harness import Imputer

NAN = np.nan


@pytest.fixture
def shops():
    """The price is 10, 20 or 30 by the town, plus the area."""
    rng = np.random.default_rng(0)
    town, area = rng.integers(3, size=300), rng.normal(size=300).round(2)
    price = (10 * (town + 1) + area + rng.normal(size=300) / 10).round(1)
    columns = {"town": np.array(["Ayr", "Bath", "Cork"])[town], "area": area, "price": price}
    return pd.DataFrame(columns | {"staff": rng.integers(1, 60, 300)})


def rows(**columns):
    return pd.DataFrame({"town": "Ayr", "area": 0.0, "price": 10.0, "staff": 5} | columns)


class Spy(harness.Model):
    """Answers 0, and keeps what it was shown."""

    handles = (harness.Table,)

    def fit(self, train, ctx):
        self.train, self.asked = train, []

    def predict(self, table, ctx):
        self.asked.append(table)
        return table.values


class Noisy(harness.Model):
    """Guesses by every global generator."""

    handles = (harness.Table,)

    def fit(self, train, ctx):
        self.start = np.random.random()

    def predict(self, table, ctx):
        noise = np.random.random(table.values.shape) + random.random()
        return np.where(table.categorical, 0, noise)


class BatchMean(harness.Model):
    handles = (harness.Table,)

    def predict(self, table, ctx):
        return np.where(table.categorical, 0, table.values * 0 + table.values.mean(0))


@estimator_checks.parametrize_with_checks([Imputer(), Imputer(draw=True, add_indicator=True)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_get_feature_names_out_error,
    ],
)
def test_scikit_learns_checks_of_names_and_output(check):
    check("Imputer", Imputer("mean"))  # these fit many times, and no model sees names or output


def test_new_rows_are_coded_as_the_training_rows_were(shops):
    imputer = Imputer().fit(shops)
    assert imputer.transform(rows(town=["Cork"], price=NAN)).price[0] == pytest.approx(30, abs=1)
    for gap in None, NAN, pd.NA, "":
        assert imputer.transform(rows(town=[gap], price=20.0)).town.tolist() == ["Bath"]


def test_only_gaps_change_and_types_and_index_stay(shops):
    shops = shops.astype({"town": "category", "area": "float32", "staff": "Int8"})
    shops = shops.assign(open=pd.array(shops.area > 0), since=pd.Timestamp("2020-01-01"))
    shops.index = shops.index[::-1] // 2
    holed = shops.mask((np.random.default_rng(0).random(shops.shape) < 0.2) & (np.arange(6) < 5))
    before, imputer = holed.copy(), Imputer().fit(holed)
    filled = imputer.transform(holed)
    assert filled.notna().all(axis=None)
    assert_frame_equal(filled.mask(holed.isna().to_numpy()), before)
    assert_frame_equal(holed, before)
    assert_frame_equal(imputer.transform(shops), shops)
    assert_frame_equal(imputer.transform(shops[:0]), shops[:0])


def test_the_model_learns_from_every_row_and_is_not_asked_without_gaps(shops):
    shops.loc[300] = ["Ayr", *shops.iloc[:, 1:].sum()]  # which looks like a row of totals
    imputer = Imputer(Spy, schema={"skip": [1, 2]}).fit(shops)
    imputer.model_.asked.clear()
    imputer.transform(shops)
    assert (len(imputer.model_.train), imputer.model_.asked) == (301, [])


def test_columns_are_matched_by_name(shops):
    imputer, new = Imputer().fit(shops), rows(price=[NAN])
    assert_frame_equal(imputer.transform(new.iloc[:, ::-1]), imputer.transform(new))
    with pytest.raises(ValueError, match="They lack area and also have size"):
        imputer.transform(new.rename(columns={"area": "size"}))
    with pytest.raises(ValueError, match="several are area"):
        imputer.transform(new[["area", *new]])


@pytest.mark.parametrize("dtype", [object, pd.CategoricalDtype(["Ayr", "Bath", "Cork", "Deal"])])
def test_an_unseen_category_is_kept_unknown_and_named(shops, dtype):
    imputer = Imputer().fit(shops.astype({"town": dtype}))
    with pytest.warns(UserWarning, match="town has categories .* 'Deal'"):
        filled = imputer.transform(rows(town=["Deal", None], price=NAN))
    assert filled.town[0] == "Deal"
    assert filled.price[0] == filled.price[1]


def test_a_batch_whose_types_are_too_narrow_is_filled(shops):
    shops["town"] = shops.town.replace("Ayr", "1")
    imputer = Imputer(schema={"columns": {"price": {"gaps": [-9]}}}).fit(shops)
    filled = imputer.transform(rows(town=[1, NAN], price=[-9, 30], area=0.5, staff=[2.5, NAN]))
    assert filled.town.tolist() == [1, "Cork"]
    assert 10 < filled.price[0] < 11
    assert (filled.staff % 1).tolist() == [0.5, 0]


def test_numbers_that_are_stored_as_text_are_spelled_alike(shops):
    shops["price"] = shops.price.map("{:.1f}".format).str.replace(".", ",").astype("string")
    filled = Imputer(Spy).fit(shops).transform(rows(price=[None]))
    assert filled.price[0] in set(shops.price)


@pytest.mark.parametrize("cell", ["wide", np.inf])
def test_a_cell_that_is_no_number_is_refused(shops, cell):
    with pytest.raises(ValueError, match=f"area has '{cell}', which is not a number"):
        Imputer().fit(shops).transform(rows(area=[cell]))


def test_fillings_stay_within_the_known_values(shops):
    filled = Imputer(Spy).fit(shops).transform(rows(price=[NAN], staff=NAN))
    assert (filled.price[0], filled.staff[0]) == (shops.price.min(), 1)


@pytest.mark.filterwarnings("ignore:The column town")
def test_formulas_and_conditions_hold(shops):
    shops = shops.assign(each=shops.price / shops.staff, toll=shops.area.where(shops.town == "Ayr"))
    rules = {"each": {"formula": "price / staff"}, "toll": {"only_if": "town == 'Ayr'"}}
    imputer = Imputer(Spy, schema={"columns": rules}).fit(shops)
    new = rows(town=["Ayr", "Bath", "Deal"], staff=2.5, price=[NAN, 20, 20], each=NAN, toll=NAN)
    filled = imputer.transform(new)
    assert filled.each.tolist() == pytest.approx(filled.price / 2.5)
    assert filled.toll.notna().tolist() == [True, False, False]


def test_gaps_that_stay_are_named_unless_the_schema_asks_for_that(shops):
    shops = shops.assign(empty=NAN, note=NAN)
    imputer = Imputer(schema={"columns": {"note": {"kind": "carried"}}}).fit(shops)
    with pytest.warns(UserWarning, match=r"Gaps stay in the column empty.*\(no value\)") as caught:
        assert_frame_equal(imputer.transform(shops), shops)
    assert len(caught) == 1


def test_arrays_lists_and_one_column():
    line = np.linspace(0, 1, 50)[:, None] * [1, 2]
    filled = Imputer().fit(line.astype("float32")).transform(np.float32([[0.25, NAN]]))
    assert (filled.dtype, filled[0, 1]) == (np.float32, pytest.approx(0.5, abs=0.01))
    assert Imputer().fit(line[:, :1]).transform([[NAN]])[0, 0] == pytest.approx(0.5, abs=0.01)
    mixed = Imputer().fit([["a", 1.5], ["b", 7.5]] * 20).transform([["b", NAN], [NAN, 1.5]])
    assert mixed.tolist() == [["b", 7.5], ["a", 1.5]]


def test_indicators_are_for_the_columns_that_had_gaps_in_training(shops):
    shops.loc[:9, "price"] = NAN
    imputer, new = Imputer(add_indicator=True).fit(shops), rows(price=[NAN, 9], area=[0, NAN])
    filled = imputer.transform(new.set_axis([7, 7]))
    assert list(filled) == [*shops, "missingindicator_price"] == [*imputer.get_feature_names_out()]
    assert filled.missingindicator_price.tolist() == [True, False]
    array = Imputer(add_indicator=True).fit_transform(shops[["area", "price"]].to_numpy())
    assert array[:, 2].tolist() == [1] * 10 + [0] * 290


@pytest.mark.parametrize("model", [None, "mice", Noisy, BatchMean])
def test_a_best_guess_does_not_depend_on_the_batch(shops, model):
    imputer = Imputer(model).fit(shops)
    new = shops[:8].mask(np.random.default_rng(0).random((8, 4)) < 0.4)
    alone = pd.concat([imputer.transform(new[at : at + 1]) for at in range(8)])
    assert_frame_equal(imputer.transform(new), alone)
    assert_frame_equal(imputer.transform(new[::-1]), alone[::-1])


def test_draws_follow_the_seed_and_have_the_right_spread_one_row_at_a_time():
    train = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 2000)
    imputer, new = Imputer(draw=True).fit(train), np.c_[train[:150, 0], np.full(150, NAN)]
    for drawn in imputer.transform(new), np.vstack([imputer.transform([row]) for row in new]):
        assert (drawn[:, 1] - 0.8 * drawn[:, 0]).std() == pytest.approx(0.6, abs=0.1)

    def draw(seed):
        return Imputer(draw=True, random_state=seed).fit(train).transform(new).tobytes()

    assert draw(0) == imputer.transform(new).tobytes()
    seeds = 0, 1, None, None, np.random.RandomState(0), np.random.default_rng(0)
    assert len(set(map(draw, seeds))) == 6


def test_the_callers_random_state_stays(shops):
    before = pickle.dumps((random.getstate(), np.random.get_state()))
    Imputer(Noisy, random_state=None).fit(shops).transform(rows(price=[NAN]))
    assert pickle.dumps((random.getstate(), np.random.get_state())) == before


def test_options_reach_the_model(shops):
    assert Imputer("gaussian", {"ridge": 0.5}).fit(shops).model_.ridge == 0.5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "gausian"}, "Did you mean gaussian"),
        ({"model": "mixture"}, "mixture cannot fill this table"),
        ({"model": "knn", "draw": True}, r"knn cannot do draw=True, which needs sample\(\)"),
        ({"model": "gaussian", "options": {"rigde": 1}}, "Did you mean ridge"),
        ({"schema": {"columns": {"twon": {}}}}, "Did you mean town"),
        ({"schema": Path("none.toml")}, "none.toml cannot be read"),
        ({"random_state": "one"}, "random_state must be"),
    ],
)
def test_a_mistake_is_named(shops, settings, message):
    with pytest.raises(harness.UsageError, match=message):
        Imputer(**settings).fit(shops)


def test_a_doubt_is_settled_by_the_keyword_that_it_advises(shops):
    shops.loc[:5, "area"] = -999
    with pytest.raises(harness.UsageError, match=r'in Python schema="schema\.toml"') as refusal:
        Imputer("mean").fit(shops)
    Path("schema.toml").write_text(str(refusal.value).partition("\n\n")[2])
    assert Imputer("mean", schema="schema.toml").fit_transform(shops).area.min() > -5


def test_a_pipeline_is_cross_validated_in_two_processes(shops):
    inputs = shops[["area", "price"]].mask(np.random.default_rng(0).random((300, 2)) < 0.05)
    pipeline = make_pipeline(Imputer(), LinearRegression()).set_output(transform="pandas")
    scores = [cross_val_score(pipeline, inputs, shops.price, cv=2, n_jobs=n) for n in (2, 1)]
    assert scores[0] == pytest.approx(scores[1])
    assert scores[0].min() > 0.85


def test_a_pickle_works_in_a_new_process_that_loads_scikit_learn_late(shops):
    imputer = Imputer(schema={"columns": {"staff": {"only_if": "area > -1"}}}).fit(shops)
    new = rows(town=["Cork", None], price=[NAN, 20])
    Path("kept").write_bytes(pickle.dumps((imputer, new, imputer.transform(new))))
    program = (
        "import harness, pickle, sys; harness.Table; dir(harness);"
        "assert not {'sklearn', 'pandas'} & sys.modules.keys();"
        "imputer, new, filled = pickle.load(open('kept', 'rb'));"
        "assert imputer.transform(new).equals(filled)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_no_training_rows_are_kept(shops):
    schema = {"columns": {"staff": {"only_if": "area > -1"}}}

    def size(frame):
        named = frame.assign(id=list(map(str, range(len(frame)))))
        return len(cloudpickle.dumps(Imputer(BatchMean, schema=schema).fit(named)))

    assert size(pd.concat([shops] * 10)) == size(shops)


def test_read_table_codes_one_new_row_by_the_kept_schema(shops):
    schema, new = Imputer().fit(shops).schema_, rows(town=["Cork"], price=NAN)
    new.to_csv("new.csv", index=False)
    for source in new, "new.csv":
        table = harness.read_table(source, schema=schema)
        assert table.columns == harness.read_table(shops).columns
        assert table.values.tolist() == [[2, 0, 0, 5]]
        assert table.observed.tolist() == [[True, True, False, True]]
    schema["columns"]["staff"]["only_if"] = "area > 1"
    table = harness.read_table(rows(town=[None]), schema=schema)
    assert table.observed.tolist() == [[False, True, True, False]]
