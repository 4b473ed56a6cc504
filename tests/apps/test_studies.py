"""The papers' tables, the grid of corpora, and runs with several seeds and settings."""

from statistics import fmean, stdev

import pytest

from apps.corpora import services as corpora
from apps.experiments import table
from apps.experiments.services import start_evaluation
from apps.jobs import services as jobs
from tests import sounds
from tests.apps.helpers import at, finish
from webser.engine.errors import ModelError
from webser.engine.features.pipeline import VoiceStatistics

GRID = "results/across-corpora/?recipe=tree"
FORM = {"corpora": "toy", "protocol": "random", "folds": 2, "seed": 0}


@pytest.fixture
def other(team, tmp_path):
    root = sounds.write_corpus(tmp_path / "other", speakers=2, first_speaker=11)
    finish(corpora.start_import(team, root, name="other"))
    return team.corpus_set.get(name="other")


def two_way(client, team, **query):
    """The page, and each recipe's cell for RAVDESS."""
    page = client.get(at(team, "results/papers/"), query)
    return page, {recipe.name: cells[0][1] for recipe, cells in page.context["tables"][0]["rows"]}


def test_a_papers_cell_is_its_own_runs_whatever_is_done_later(owner, team, corpus, train):
    owner.post(at(team, "results/papers/two-way/run/"), {"cpu": ""})
    run = team.run_set.get(recipe="tree")
    result = finish(run.job).result["results"][0]
    run.refresh_from_db()
    finish(start_evaluation(run.model, corpus))
    train(protocol="random", emotions=["happy", "sad"])
    page, cells = two_way(owner, team)
    assert cells["tree"].result.pk == result
    assert cells["tree"].result.get_absolute_url() in page.text
    assert "99.99" in page.text


def test_a_papers_cells_show_runs_that_gave_no_score(owner, team, corpus):
    owner.post(at(team, "results/papers/two-way/run/"), {"cpu": ""})
    jobs.cancel(team.run_set.get(recipe="forest").job)
    corpora.set_excluded(corpus, corpus.clip_set.exclude(emotion="sad"), True)
    finish(team.run_set.get(recipe="tree").job, "failed")
    page, cells = two_way(owner, team)
    states = {name: cells[name].unfinished.job.state for name in ("tree", "forest", "mlp")}
    assert states == {"tree": "failed", "forest": "cancelled", "mlp": "queued"}
    assert all(cells[name].unfinished.get_absolute_url() in page.text for name in states)
    steps = {name: done for name, *_, done in owner.get(at(team)).context["steps"]}
    assert (steps["corpus-new"], steps["run-new"]) == (True, False)


def test_a_paper_runs_on_the_chosen_corpus(owner, team, corpus, other):
    owner.post(at(team, "results/papers/two-way/run/"), {"cpu": "", "ravdess": other.pk})
    assert set(team.run_set.values_list("trained_on", flat=True)) == {"other"}
    page, cells = two_way(owner, team)
    assert page.context["tables"][0]["columns"][0]["corpus"] == other
    assert cells["tree"].unfinished
    assert two_way(owner, team, ravdess=corpus.pk)[1]["tree"] is None


def test_a_paper_queues_nothing_that_can_only_fail(owner, team, tmp_path, monkeypatch):
    def missing(*_):
        raise ModelError("Install the extra.")

    for code in range(1, 9):
        for speaker in (1, 2, 3):
            sounds.write(tmp_path / f"03-01-{code:02}-01-01-01-{speaker:02}.wav")
    finish(corpora.start_import(team, tmp_path, name="all"))
    monkeypatch.setattr(VoiceStatistics, "prepare", missing)
    page = owner.post(at(team, "results/papers/emorec2/run/"), {"cpu": ""}, follow=True)
    assert set(team.run_set.values_list("recipe", flat=True)) == {"cnn1d", "cnn2d"}
    assert "Left out: praat-ffnn, praat-knn. Install the extra." in page.text


def test_the_grid_holds_only_its_own_runs_on_these_very_corpora(
    owner, team, corpus, other, train, toy_folder
):
    def shown():
        rows = owner.get(at(team, GRID)).context["rows"]
        return {row.name: [cell and cell.result.pk for cell in cells] for row, cells in rows}

    owner.post(at(team, GRID))
    for run in team.run_set.all():
        finish(run.job)
    filled = shown()
    assert len({pk for row in filled.values() for pk in row}) == 4
    train(emotions=["happy", "sad"], test_corpora=["other"])
    assert shown() == filled
    corpus.delete()
    finish(corpora.start_import(team, toy_folder, name="toy"))
    assert shown() == {"other": [filled["other"][0], None], "toy": [None, None]}


def test_seeds_and_settings_are_one_run_and_one_row(owner, team, corpus):
    corpora.relabel(corpus, corpus.clip_set.filter(speaker="01", emotion="sad"), "happy")
    values = FORM | {"seed": "0, 1, 2", "neighbours": "1, 9"}
    page = owner.post(at(team, "runs/new/?recipe=praat-knn"), values)["Location"]
    finish()
    run, scores = team.run_set.get(), list(team.result_set.values_list("uar", flat=True))
    assert (len(scores), team.job_set.filter(kind="train").count()) == (3, 1)
    assert sum(each["chosen"] for each in run.choices) == 3
    (row,) = table.build(team.result_set.all(), {}).rows
    text = f"{100 * fmean(scores):.1f} ± {100 * stdev(scores):.1f}"
    assert [cell.text for cell in row.cells] == [text]
    assert stdev(scores) > 0
    assert text in owner.get(page).text
    assert text.replace("±", r"$\pm$") in owner.get(at(team, "results/table.tex")).text


def test_the_api_gives_each_folds_score_and_each_clips_prediction(owner, team, corpus):
    asked = {"recipe": "forest", "corpora": ["toy"], "folds": 2, "seed": [0, 1]}
    run = owner.post("/api/runs", asked, "application/json").json()
    finish()
    results = owner.get(f"/api/runs/{run['id']}").json()["results"]
    assert [result["seed"] for result in results] == [0, 1]
    result = owner.get(f"/api/results/{results[0]['id']}").json()
    rows = owner.get(f"/api/results/{result['id']}/predictions").json()["items"]
    for fold in result["folds"]:
        right = [
            row["truth"] == row["predicted"] for row in rows if str(row["fold"]) == fold["name"]
        ]
        assert (len(right), fmean(right)) == (12, fold["accuracy"])
    assert len(result["folds"]) == 2
    assert result["over_seeds"]["uar"]["mean"] == fmean(each["uar"] for each in results)
