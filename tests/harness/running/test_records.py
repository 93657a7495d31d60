import json
from pathlib import Path

import pytest
from msgspec.structs import replace

import harness
from harness.results import records

OUT = Path("results")
DAMAGE = {"not a valid record": b'{"format": 1, "mod', "has record format 2": b'{"format": 2}'}


def test_a_record_has_the_documented_keys(run):
    (record,) = run("coin", options={"p": "0.25"}, limit=20)
    stored = json.loads(records.path_of(record, OUT).read_text())
    manual = (Path(__file__).parents[3] / "docs/records.md").read_text("utf-8")
    keys = [*stored, *stored["protocol"], *stored["provenance"], *stored["metrics"]["energy"]]
    assert [key for key in keys if f"`{key}`" not in manual] == []
    assert (stored["options"], stored["examples"]) == ({"p": 0.25}, 20)


@pytest.mark.parametrize("message", DAMAGE)
def test_an_unreadable_record_is_named_and_left_as_it_is(run, diary, message):
    path = records.path_of(run("learner")[0], OUT)
    path.write_bytes(DAMAGE[message])
    with pytest.raises(harness.UsageError, match=f"{path.name}.*{message}"):
        run("learner", force=True)
    assert path.read_bytes() == DAMAGE[message]
    assert diary.count("fit") == 1


def test_a_newer_record_that_appears_during_a_run_is_kept_and_so_is_ours(run):
    (record,) = run("coin")
    path = records.path_of(record, OUT)
    path.write_text('{"format": 2}')
    records.write(record, OUT)
    assert path.read_text() == '{"format": 2}'
    path.unlink()
    assert records.read_all(OUT) == [record]


def test_a_failure_hides_a_result_without_destroying_it(run):
    (success,) = run("coin")
    failure = replace(success, status="failed", error="no luck", finished="9999", metrics={})
    records.write(failure, OUT)
    assert records.read_all(OUT) == [failure]
    assert run("coin") == [success] == records.read_all(OUT)


def test_any_text_stays_text_and_stays_inside_the_folder(run, plugin, tmp_path):
    name = "../../a|b\n# <i>c"
    odd = plugin(f"""
        class Odd(harness.Model):
            label: str = ""

            def predict(self, images, ctx):
                if self.label:
                    raise ValueError(self.label + "\\udc80\\x1b[2J")
                return images.scaled()

        @harness.hookimpl
        def harness_models():
            return {{{name!r}: Odd}}
        """)
    out = tmp_path / "deep" / "er" / "results"
    done = [run(name, options={"label": label}, extra=[odd], out=out)[0] for label in ("", name)]
    assert [record.status for record in done] == ["ok", "failed"]
    assert len(list(tmp_path.rglob("*.json"))) == len(list(out.glob("*/*.json"))) == 2
    page = (out / "leaderboard.md").read_text("utf-8")
    assert r"../../a\|b \# \<i\>c" in page
    assert not any(raw in page for raw in ("a|b", "<i>", "\x1b"))


def test_rows_whose_names_give_the_same_slug_have_files_of_their_own(run):
    for message in "a/b", "a b", "A|B":
        run("faulty", options={"fault": "none", "message": message})
    assert len(records.read_all(OUT)) == 3


def test_an_error_loses_its_local_paths(run, tmp_path):
    class Lost(harness.Model):
        def predict(self, images, ctx):
            (tmp_path / "weights").read_bytes()

    (record,) = run(Lost)
    assert "./weights" in record.error
    assert str(tmp_path) not in record.to_json()
