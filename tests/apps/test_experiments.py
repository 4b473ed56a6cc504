import csv
import io
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.corpora.services import start_import
from apps.experiments import table
from apps.reports.models import Report, ShareLink
from tests import needs, sounds
from tests.apps.helpers import at, body, finish, upload

FORM = {"corpora": "toy", "protocol": "speakers", "folds": 2, "seed": 0}
NAMES = ["<script>alert(1)</script>", "=1+1", '50%_a&b"']


@pytest.fixture
def other(team, tmp_path):
    for n in range(8):
        emotion = ["happy", "sad", "boredom", "sad"][n % 4]
        sounds.write(
            tmp_path / f"other/speaker{n // 4}/{emotion}/{n}.wav",
            sounds.hum(sounds.PITCHES.get(emotion, 90), seed=n),
        )
    finish(start_import(team, tmp_path / "other", name="other"))


def test_the_form_launches_a_run_whose_model_inherits_the_licence(owner, team, corpus):
    page = owner.post(at(team, "runs/new/?recipe=forest"), FORM)["Location"]
    finish()
    assert "Unseen speakers" in owner.get(page).text
    assert team.model_set.get(name="forest").manifest["sources"][0]["licence"] == "CC BY-NC-SA 4.0"


def test_the_form_shows_the_papers_values_and_an_estimate(owner, team, corpus):
    paper, quick = (
        owner.get(at(team, f"runs/new/?recipe=vgg16{preset}")).context["form"]
        for preset in ("", "&preset=cpu")
    )
    assert (paper["epochs"].initial, paper["image_size"].initial, quick["image_size"].initial) == (
        25,
        224,
        128,
    )
    assert paper.estimate_seconds() > 5 * quick.estimate_seconds()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"emotions": ["sad"]}, "at least two emotions"),
        ({"name": "starter"}, "already a model"),
        ({"protocol": "corpus"}, "needs a corpus to test on"),
        ({"folds": 1}, "One fold"),
        (
            {"fold_file": SimpleUploadedFile("f.csv", b"speaker,fold\n01,1\n02,2\n")},
            "no row for the speaker",
        ),
        ({"noise": SimpleUploadedFile("n.wav", b"<html>")}, "noise recording cannot be used"),
    ],
)
def test_a_run_that_cannot_work_is_refused_before_it_is_queued(
    owner, team, corpus, changes, message
):
    assert message in owner.post(at(team, "runs/new/?recipe=tree"), FORM | changes).text
    assert not team.run_set.exists()


@pytest.mark.parametrize("protocol", ["speakers", "random"])
def test_exported_folds_and_running_again_give_the_same_score(owner, team, train, protocol):
    run = train("mlp", protocol=protocol, seed=3)
    folds = SimpleUploadedFile("folds.csv", body(owner.get(at(team, f"runs/{run.pk}/folds.csv"))))
    owner.post(at(team, "runs/new/?recipe=mlp"), FORM | {"fold_file": folds, "seed": 3})
    finish()
    owner.post(at(team, f"runs/{run.pk}/again/"))
    finish()
    first, imported, again = team.result_set.values_list("protocol", "scores")
    assert first == imported == again


def test_another_corpus_shows_its_mapping_and_a_seen_one_is_never_ranked(owner, team, train, other):
    run = train(test_corpora=["other", "toy"])
    train("forest", test_corpora=["toy"])
    _, unseen, seen = run.result_set.all()
    assert "boredom (2 clips)" in owner.get(unseen.get_absolute_url()).text
    assert (unseen.protocol, seen.protocol) == ("corpus", "seen")
    built = table.build(team.result_set.all(), {})
    assert [column.protocol for column in built.columns] == ["speakers", "corpus", "seen"]
    assert not any(row.cells[2].best for row in built.rows)
    assert "seen" not in {column.protocol for column, _ in owner.get(at(team)).context["best"]}


def test_the_table_sorts_and_filters(team, train):
    train("forest"), train("dummy"), train("tree", protocol="random")

    def names(**query):
        return [row.name for row in table.build(team.result_set.all(), query).rows]

    assert names() == ["tree", "dummy", "forest"]
    assert names(sort=team.result_set.first().test_key) == ["forest", "dummy", "tree"]
    assert names(protocol="random") == names(q="TRE") == ["tree"]


def test_a_cell_lists_its_clips_most_confident_first(owner, team, train):
    result = train("mlp").result_set.get()
    listed = owner.get(
        at(team, f"results/{result.pk}/cell/"), {"truth": "sad", "predicted": "sad"}
    ).context["predictions"]
    assert len(listed) == result.scores["confusion"][2][2] > 1
    assert [p.confidence for p in listed] == sorted((p.confidence for p in listed), reverse=True)


def test_comparing_says_plainly_what_differs(owner, team, train):
    forest, twin, dummy, random = (
        train(recipe, **options).result_set.get().pk
        for recipe, options in [
            ("forest", {}),
            ("forest", {"seed": 1}),
            ("dummy", {}),
            ("tree", {"protocol": "random"}),
        ]
    )
    for second, verdict in [
        (twin, "no clear difference"),
        (dummy, "clearly worse"),
        (random, "cannot be compared"),
    ]:
        page = owner.get(at(team, "results/compare/"), {"result": [forest, second]})
        assert verdict in page.text
    assert [name for name, _ in page.context["settings"]] == ["recipe", "split"]


def test_one_click_queues_a_paper_and_fills_its_table(owner, team, corpus):
    owner.post(at(team, "results/papers/two-way/run/"), {"cpu": ""})
    assert set(team.run_set.values_list("recipe", flat=True)) == {
        "pca-dnn",
        "vgg16",
        "resnet18",
        "tree",
        "forest",
        "mlp",
        "dummy",
    }
    finish(team.run_set.get(recipe="tree").job)
    rows = {
        recipe.name: cells
        for recipe, cells in owner.get(at(team, "results/papers/")).context["tables"][0]["rows"]
    }
    assert (rows["tree"][0][0], rows["tree"][0][1].result.clips, rows["forest"][0][1].result) == (
        "37.85",
        5,
        None,
    )


def test_one_click_fills_the_map_of_corpora(owner, team, corpus, other):
    address = at(team, "results/across-corpora/?recipe=tree")
    owner.post(address)
    for run in team.run_set.all():
        finish(run.job)
    assert [
        [cell["clips"] for cell in row] for row in owner.get(address).context["grid"]["cells"]
    ] == [[8, 16], [6, 24]]


def test_a_stress_test_stays_on_the_models_page(owner, team, train, other):
    model = train().model
    owner.post(at(team, f"models/{model.pk}/evaluate/"), {"corpus": "other", "stress": ""})
    finish()
    assert model.result_set.exclude(stress="").count() == 4
    assert "Telephone line" in owner.get(model.get_absolute_url()).text


def test_a_model_moves_between_installations_and_a_damaged_one_does_not(owner, team, train):
    file = body(owner.get(at(team, f"models/{train().model.pk}/download/")))
    for content, state in ((file[:-40], "failed"), (file, "done")):
        owner.post(at(team, "models/import/"), {"upload": upload(owner, {"tree.webser": content})})
        finish(expect=state)
    assert team.model_set.get(name="tree-2").path.read_bytes() == file
    assert team.model_set.count() == 2


def test_the_api_gives_the_tables_score_again(owner, team, starter):
    finish(start_import(team, needs.data("corpora/crema-d-sample"), name="crema"))
    model = owner.get("/api/models").json()["items"][0]
    owner.post(f"/api/models/{model['id']}/evaluate", {"corpus": "crema"}, "application/json")
    result = owner.get(f"/api/results/{finish().result['results'][0]}").json()
    clips = team.corpus_set.get().clip_set.all()
    answers = owner.post(
        "/api/predict", {"files": [SimpleUploadedFile("a", c.path.read_bytes()) for c in clips]}
    ).json()
    assert (
        sum(a["emotion"] == c.emotion for a, c in zip(answers, clips, strict=True)) / 14
        == result["accuracy"]
    )
    stored = team.result_set.get().prediction_set.get(clip=clips[0]).probabilities
    assert list(answers[0]["probabilities"].values()) == pytest.approx(stored, abs=1e-3)


def test_users_text_stays_text(owner, team, train):
    runs = [train(name=name) for name in NAMES]
    for page in (
        "",
        "runs/",
        "results/",
        "models/",
        "jobs/",
        "live/",
        "reports/new/",
        f"runs/{runs[0].pk}/",
    ):
        text = owner.get(at(team, page)).text
        assert "&lt;script&gt;alert" in text
        assert "<script>alert" not in text
    rows = csv.reader(io.StringIO(owner.get(at(team, "results/table.csv")).text))
    assert [row[0] for row in rows][1:] == [NAMES[2], "'=1+1", NAMES[0]]
    latex = owner.get(at(team, "results/table.tex")).text
    assert r'50\%\_a\&b" & toy' in latex
    assert r"\textless{}script\textgreater{}" in latex
    header = owner.get(at(team, f"models/{runs[2].model.pk}/download/"))["Content-Disposition"]
    assert header == 'attachment; filename="50%_a&b_.webser"'


def test_a_shared_report_shows_scores_but_no_audio_and_can_end(owner, team, train):
    result = train().result_set.get()
    page = owner.post(
        at(team, "reports/new/"), {"title": "Findings", "notes": "Read this", "result": result.pk}
    )["Location"]
    owner.post(f"{page}links/", {"days": 7})
    link = ShareLink.objects.get()
    text = Client().get(link.get_absolute_url()).text
    assert "Read this" in text
    assert "Confusion matrix" in text
    assert "/t/" not in text
    assert "Actor_" not in text
    ShareLink.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert Client().get(link.get_absolute_url()).status_code == 404
    ShareLink.objects.update(expires=None)
    owner.post(f"{page}links/{link.pk}/revoke/")
    assert Client().get(link.get_absolute_url()).status_code == 404
    assert Report.objects.get().results.get() == result


def test_more_runs_cost_no_more_queries(owner, team, train):
    pages = [
        at(team, page)
        for page in (
            "",
            "runs/",
            "results/",
            "models/",
            "jobs/",
            "reports/new/",
            "results/papers/",
            "live/",
        )
    ]

    def queries():
        counts = []
        for page in [*pages, "/api/runs", "/api/results", "/api/models"]:
            owner.get(page)
            with CaptureQueriesContext(connection) as captured:
                assert owner.get(page).status_code == 200
            counts.append(len(captured))
        return counts

    train("dummy")
    few = queries()
    for _ in range(4):
        train("dummy")
    assert queries() == few


@pytest.mark.parametrize(
    ("query", "status"), [("limit=1000", 200), (f"limit={2**64}", 422), (f"offset={2**64}", 422)]
)
def test_pages_of_the_api_have_bounds(owner, query, status):
    assert owner.get(f"/api/results?{query}").status_code == status
