"""The preview of an import, adding to a corpus, and putting its labels right afterwards."""

import pytest

from apps.corpora.services import engine_clips
from apps.teams.models import User
from tests import sounds
from tests.apps.helpers import answer, at, finish, import_files, upload
from webser.engine.sound.pcm import to_wav

NAMES = ["anna_angry_0.wav", "anna_sad_1.wav", "ben_angry_0.wav", "ben_sad_1.wav"]


def files(names, sheet=None):
    made = {name: to_wav(sounds.hum(seed=list(name.encode())), 16_000) for name in names}
    return made | ({"labels.csv": sheet.encode()} if sheet else {})


def labels(team, *names):
    return list(team.corpus_set.get().clip_set.values_list(*names, flat=len(names) == 1))


def test_a_clear_layout_is_shown_before_anything_is_imported(owner, team):
    sent = files(["a.wav", "b.wav"], "file,emotion,speaker,split\na,sad,Ann,train\nb,ang,Bo,test")
    job = import_files(owner, sent, "asking")
    page = owner.get(job.link)
    assert not job.error and not team.corpus_set.exists()  # noqa: PT018
    assert page.context["outcome"]["examples"][1] == ["b.wav", "angry", "Bo", "test", []]
    assert '<option value="split" selected>split: train, test' in page.text

    answer(owner, job.link, speaker="", check="")
    assert finish(job, "asking").result["outcome"]["speakers"] == 0
    answer(owner, job.link, name="renamed")
    finish(job)
    assert labels(team, "corpus__name", "speaker", "split")[0] == ("renamed", "", "train")


def test_a_question_comes_with_what_its_likeliest_answer_gives(owner, team):
    job = import_files(owner, files(NAMES), "asking")
    assert "The speaker may be in" in job.error
    assert job.result["outcome"]["some_speakers"] == ["anna", "ben"]


def test_the_corpus_page_says_how_often_the_votes_bear_the_label_out(owner, team):
    sheet = "file,emotion,angry,sad\na,sad,3,0\nb,sad,1,2"
    import_files(owner, files(["a.wav", "b.wav"], sheet))
    assert "in 50.0% of the clips" in owner.get(team.corpus_set.get().get_absolute_url()).text


def test_a_wrong_answer_is_mended_without_a_second_upload(owner, team, tmp_path):
    root = tmp_path / "root"
    sounds.write(root / "a.wav")
    (root / "l.csv").write_text("file,emotion,note,ms\na.wav,sad,soon,5000")
    archive = sounds.zipped(tmp_path / "a.zip", root.iterdir(), root).read_bytes()
    job = import_files(owner, {"a.zip": archive}, "asking")
    answer(owner, job.link, start="note")
    assert "is not a time" in finish(job, "asking").error
    answer(owner, job.link, start="ms")
    assert "None of the files" in finish(job, "failed").error
    answer(owner, job.link, start="")
    finish(job)
    assert labels(team, "emotion") == ["sad"]


def test_a_sheets_encoding_is_chosen_by_how_it_reads(owner, team):
    sent = files(["a.wav"]) | {"l.csv": "file;emotion\na;Ärger".encode("cp1252")}
    job = import_files(owner, sent, "asking")
    assert '"cp1252">a;Ärger (Western European)' in owner.get(job.link).text
    answer(owner, job.link, encoding_0="cp1252", check="")
    assert finish(job, "asking").result["outcome"]["emotions"] == [["Ärger", 1]]
    answer(owner, job.link)
    finish(job)
    assert labels(team, "emotion") == ["Ärger"]


def test_the_api_answers_an_import_that_asks(owner, team):
    sent = {"upload": upload(owner, files(NAMES)), "name": "new"}
    owner.post("/api/corpora", sent, "application/json")
    job = finish(expect="asking")
    address, choices = f"/api/corpora/imports/{job.pk}", {"fields": job.result["guess"]}
    assert owner.post(address, choices, "application/json").json()["state"] == "queued"
    finish(job)
    assert owner.get("/api/corpora").json()[0]["speakers"] == 2
    assert owner.post(address, {}, "application/json").status_code == 400


@pytest.fixture
def misread(owner, team):
    rows = zip(NAMES, "xyxy", "1234", strict=True)
    sheet = "file,emotion,heard,warmth\n" + "\n".join(f"{n},calm,{e},{w}" for n, e, w in rows)
    job = import_files(owner, files(NAMES, sheet), "asking")
    answer(owner, job.link, speaker="", ratings=[])
    finish(job)
    return team.corpus_set.get()


def test_labels_are_read_anew_after_the_import_and_corrections_stay(owner, team, misread):
    address = at(team, f"corpora/{misread.pk}/labels/")
    owner.post(at(team, f"clips/{misread.clip_set.first().pk}/"), {"emotion": "fear"})
    assert answer(owner, address, speaker="part 1", check="").context["outcome"]["speakers"] == 2
    assert labels(team, "speaker") == [""] * 4
    answer(owner, address, speaker="part 1", ratings=["warmth"])
    assert labels(team, "emotion", "speaker", "ratings")[::3] == [
        ("fear", "anna", {"warmth": 1}),
        ("calm", "ben", {"warmth": 4}),
    ]
    answer(owner, address, emotion="heard", label=["x", "y"], means=["Anger", ""])
    assert [clip.emotion for clip in engine_clips([misread])] == ["angry", "angry"]
    assert team.corpus_set.get().state != misread.state


def test_a_reading_that_leaves_no_label_is_refused(owner, team, misread):
    page = answer(owner, at(team, f"corpora/{misread.pk}/labels/"), emotion="")
    assert "no emotion and no rating" in page.text
    assert labels(team, "emotion") == ["calm"] * 4


def test_speakers_are_set_for_one_clip_for_some_or_for_all_that_match(owner, team, misread):
    address, clips = at(team, f"corpora/{misread.pk}/change/"), list(misread.clip_set.all())
    owner.post(at(team, f"clips/{clips[0].pk}/"), {"speaker": "Anna"})
    owner.post(address, {"what": "speaker", "value": " anna", "clips": [clips[1].pk]})
    owner.post(f"{address}?flag=unnamed", {"what": "speaker", "value": "Ben", "all": ""})
    assert labels(team, "speaker") == ["Anna", "Anna", "Ben", "Ben"]
    assert team.corpus_set.get().summary["speakers"] == 2
    assert "Tick some" in owner.post(address, {"what": "speaker", "value": "x"}).text


def test_added_clips_take_the_corpus_spellings(owner, team):
    header = "file,emotion,speaker\n"
    import_files(owner, files(["a.wav", "b.wav"], header + "a,frustrated,Anna\nb,sad,01"))
    import_files(owner, files(["c.wav", "d.wav"], header + "c,Frustrated,anna\nd,sad,1"), add=True)
    assert labels(team, "emotion", "speaker") == [("frustrated", "Anna"), ("sad", "01")] * 2


def test_a_second_public_corpus_brings_its_own_people_and_terms(owner, team):
    import_files(owner, files(["03a01Fa.wav"]))
    for take in (1, 2):
        import_files(owner, files([f"03-01-03-01-01-0{take}-03.wav"]), add=True)
    corpus = team.corpus_set.get()
    assert labels(team, "speaker") == ["03", "ravdess/03", "ravdess/03"]
    assert (corpus.licence, corpus.layout) == ("CC BY 4.0 + CC BY-NC-SA 4.0", "mixed")
    people = [(clip.speaker.origin, clip.speaker.name) for clip in engine_clips([corpus])]
    assert people == [("emodb", "03"), ("ravdess", "03"), ("ravdess", "03")]


def test_the_corpus_page_shows_ratings_agreement_and_the_split(owner, team):
    rows = "a,1,1,s,train\na,2,1,s,train\nb,1,4,s,test\nb,2,5,s,test"
    import_files(owner, files(["a.wav", "b.wav"], f"file,rater,valence,speaker,split\n{rows}"))
    corpus = team.corpus_set.get()
    (rating,) = corpus.summary["ratings"]
    assert (rating["raters"], sum(rating["histogram"]["counts"])) == (2, 2)
    page = owner.get(corpus.get_absolute_url()).text
    assert f">{1 - 0.25 / 4.25:.2f}<" in page
    assert "tests 1 of the speakers that it trains on" in page
    assert [(c.emotion, c.split, c.ratings) for c in engine_clips([corpus])] == [
        ("", "train", {"valence": 1}),
        ("", "test", {"valence": 4.5}),
    ]
    assert "the mean of 4.0, 5.0" in owner.get(at(team, f"clips/{corpus.clip_set.last().pk}/")).text


@pytest.mark.parametrize(
    "place", ["/t/{team}/corpora/{pk}/details/", "/admin/corpora/corpus/{pk}/change/"]
)
def test_a_corpus_is_renamed_unless_the_name_is_taken(owner, team, place):
    User.objects.update(is_staff=True, is_superuser=True)
    for name in ("one", "two"):
        import_files(owner, files([f"sad/{name}.wav"]), name=name)
    waiting = import_files(owner, files(["sad/more.wav"]), "asking", name="one", add=True)
    address = place.format(team=team.pk, pk=team.corpus_set.get(name="one").pk)
    assert "already a corpus" in owner.post(address, {"name": " two"}).text
    owner.post(address, {"name": "first  one", "licence": "Ours"})
    answer(owner, waiting.link)
    finish(waiting)
    renamed = team.corpus_set.get(name="first one")
    assert (renamed.licence, renamed.clip_set.count()) == ("Ours", 2)
