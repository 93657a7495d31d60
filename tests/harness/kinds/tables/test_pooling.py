"""`harness.pool` against R's `pool`, and on each form of a filling."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import harness

# From mice 3.15.0, on the tables of `imputation`:
#
#     frames <- lapply(1:5, function(m) {
#       i <- 1:40
#       x <- sin(i) + (i %% 3 == 0) * cos(i * m)
#       y <- x / 2 + cos(2.5 * i) + (i %% 4 == 0) * sin(i * m + 1)
#       data.frame(x, y, z = cos(i / 3), high = as.numeric(y > 0))
#     })
#     exactly <- glm.control(epsilon = 1e-15)  # its errors are from the step before the last
#     for (fit in c(function(d) lm(y ~ x + z, d),
#                   function(d) glm(high ~ x + z, binomial, d, control = exactly))) {
#       found <- summary(mice::pool(lapply(frames, fit)), "all", conf.int = TRUE)
#       kept <- c("estimate", "std.error", "2.5 %", "97.5 %", "df", "p.value", "fmi")
#       write.csv(signif(found[kept], 9), row.names = FALSE)
#     }
LINEAR = [
    [-0.0257261042, 0.130023397, -0.289650629, 0.23819842, 35.13782, 0.844296779, 0.0527687335],
    [0.548691198, 0.170846747, 0.199761636, 0.89762076, 29.9714137, 0.0031453181, 0.146106869],
    [-0.025153345, 0.185207232, -0.401806634, 0.351499944, 33.3582168, 0.892786262, 0.0917371328],
]
LOGISTIC = [
    [0.00876437791, 0.345994721, -0.697937049, 0.715465805, 29.9132521, 0.979959214, 0.146964577],
    [0.631026678, 0.468336138, -0.335036869, 1.59709022, 24.2536804, 0.190311557, 0.228913281],
    [-0.188643885, 0.55235013, -1.3606633, 0.983375526, 15.8190606, 0.737199561, 0.374704911],
]
COLUMNS = ["estimate", "error", "low", "high", "df", "p", "missing_information"]


def imputation(m):
    i = np.arange(1, 41)
    x = np.sin(i) + (i % 3 == 0) * np.cos(i * m)
    y = x / 2 + np.cos(2.5 * i) + (i % 4 == 0) * np.sin(i * m + 1)
    return pd.DataFrame({"x": x, "y": y, "z": np.cos(i / 3), "high": (y > 0).astype(float)})


FRAMES = [imputation(m) for m in range(1, 6)]


def linear(frame):
    return smf.ols("y ~ x + z", frame).fit()


def logistic(frame):
    return smf.logit("high ~ x + z", frame).fit(disp=False)


def means(frame):
    return frame.mean(), frame.var() / len(frame), len(frame) - 1


@pytest.mark.parametrize(("analysis", "in_r"), [(linear, LINEAR), (logistic, LOGISTIC)])
def test_it_agrees_with_r(analysis, in_r):
    pooled = harness.pool(FRAMES, analysis)
    assert (list(pooled.index), list(pooled)) == (["Intercept", "x", "z"], COLUMNS)
    np.testing.assert_allclose(pooled, in_r, rtol=1e-6)


def test_estimates_may_be_named_in_any_order_or_plain():
    named = harness.pool(FRAMES, means)
    turned = harness.pool(FRAMES, lambda frame: (frame.mean(), frame.var()[::-1] / 40, 39))
    arrays = harness.pool(FRAMES, lambda frame: (frame.mean().values, frame.var().values / 40, 39))
    lone = harness.pool(FRAMES, lambda frame: (frame.x.mean(), frame.x.var() / 40, 39))
    pd.testing.assert_frame_equal(named, turned)
    np.testing.assert_allclose(arrays, named)
    np.testing.assert_allclose(lone, named.loc[["x"]])


def test_without_degrees_of_freedom_the_table_is_taken_to_be_large():
    pooled = harness.pool_estimates([1, 2, 3], [4, 4, 4])
    # Between is 4/3 and the total 16/3, so a quarter is due to the gaps, and df is 2 / (1/4)^2.
    assert (pooled["error"] ** 2, pooled["df"]) == pytest.approx((16 / 3, 32))


def test_a_constant_has_an_interval_of_no_width():
    pooled = harness.pool_estimates([2, 2], [0, 0], 9)
    assert [pooled[name] for name in ("low", "high", "p")] == [2, 2, 0]


def test_a_multinomial_model_has_a_line_for_each_outcome_and_term():
    def multinomial(frame):
        frame["grade"] = np.digitize(frame.pop("y"), [-0.4, 0.4])  # on a copy
        return smf.mnlogit("grade ~ x", frame).fit(disp=False)

    slopes = [multinomial(frame.copy()).params.loc["x", 1] for frame in FRAMES]
    assert harness.pool(FRAMES, multinomial).estimate[1, "x"] == pytest.approx(np.mean(slopes))
    assert "y" in FRAMES[0]


def test_every_form_of_a_filling_pools_alike(frame):
    def analysis(frame):
        return smf.ols("length ~ count + kind", frame).fit()

    frame["kind"] = frame["kind"].replace("tall", "None of these")
    frame.to_csv("table.csv", index=False)
    made = harness.fill("table.csv", "gaussian", "out", draws=4, jobs=0)
    frames = [pd.read_csv(f"out/draw-{number}/table.csv") for number in range(1, 5)]
    expected = harness.pool(frames, analysis)
    for filling in made, "out", "out/draws.csv":
        pd.testing.assert_frame_equal(harness.pool(filling, analysis), expected)
    returned = harness.fill(frame, "gaussian", draws=4, jobs=0)
    pd.testing.assert_frame_equal(
        harness.pool(returned, analysis),
        harness.pool([returned[f"draw-{number}"] for number in range(1, 5)], analysis),
    )


@pytest.mark.parametrize(
    ("filling", "analysis", "message"),
    [
        (FRAMES[:1], linear, "two imputations or more"),
        ({"completed": FRAMES[0]}, linear, "this filling has 0"),
        (FRAMES[0], linear, "not a DataFrame"),
        ("nowhere", linear, "draws.csv, which `harness fill` writes"),
        (FRAMES, lambda frame: smf.ols("y ~ x", frame), r"Is \.fit\(\) missing"),
        (FRAMES, lambda frame: (frame.mean(), frame.cov()), "matrix's diagonal"),
        (FRAMES, lambda frame: (frame.mean(), frame.var().drop("z")), "z has no finite"),
        (FRAMES, lambda frame: (frame.mean(), -frame.var()), "No variance may be negative"),
        ([FRAMES[0], FRAMES[1].drop(columns="z")], means, "only one has z"),
    ],
)
def test_what_cannot_be_pooled_is_refused_with_its_cause(filling, analysis, message):
    with pytest.raises(harness.UsageError, match=message):
        harness.pool(filling, analysis)
