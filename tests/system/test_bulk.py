"""From folders to tables, by the real command."""

import csv
import io
import json
import shutil
import signal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import needs, sounds
from tests.installation import wait_for
from webser.cli.outputs import table_output
from webser.engine.model import model_file

SOUNDS = ["a.WAV", "broken.wav", "quiet.wav", "più/=b, 2.flac"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, acted, starter):
    root = tmp_path_factory.mktemp("bulk") / "talks"
    (root / "più").mkdir(parents=True)
    sounds.write(root / "a.wav", acted("angry")).rename(root / SOUNDS[0])
    sounds.write(root / SOUNDS[2], np.zeros(32_000, np.float32))
    sounds.write(root / SOUNDS[3], np.concatenate([acted("angry"), acted("disgust")]))
    for name in (SOUNDS[1], "notes.txt", "._a.wav"):
        (root / name).write_text("<html>")
    return root


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def holds_recordings(site):
    return bool(list(site.home.glob("teams/*/recording/*")))


@pytest.mark.slow
def test_predict_gives_a_row_for_every_sound_and_carries_on_past_a_bad_one(
    install, folder, starter
):
    done = install().run("predict", folder, "--format", "csv", status=1)
    rows = rows_of(done.stdout)
    assert [row["file"] for row in rows] == [str(folder / name) for name in SOUNDS]
    assert {row["model"] for row in rows} == {"starter"}
    expected = starter.predict_file(folder / SOUNDS[0])
    assert float(rows[0]["p_angry"]) == pytest.approx(expected.probabilities["angry"], abs=1e-5)
    assert "HTML" in rows[1]["error"]
    assert "broken.wav: This is an HTML" in done.stderr
    assert (rows[2]["emotion"], rows[2]["note"]) == ("", "No speech was found.")


@pytest.mark.slow
def test_analyze_stores_nothing_in_bulk_unless_asked(install, folder):
    site, pair = install(), (folder / "più", folder / "quiet.wav")
    segments = rows_of(site.run("analyze", *pair).stdout)
    assert [row["file"] for row in segments] == [str(folder / SOUNDS[3])] * 2
    assert not holds_recordings(site)
    saved = site.json("analyze", *pair, "--save")
    assert [s["start"] for s in saved[0]["segments"]] == [float(s["start"]) for s in segments]
    assert (saved[1]["segments"], holds_recordings(site)) == ([], True)


@pytest.mark.slow
def test_a_model_file_needs_no_database(install, folder, tmp_path):
    site, model = install(), shutil.copy(model_file.STARTER, tmp_path / "mine.webser")
    site.run("analyze", folder, "--model", model, "--per", "file", "-o", tmp_path / "t", status=1)
    rows = rows_of((tmp_path / "t").read_text("utf-8-sig"))
    assert [(r["model"], r["segments"]) for r in rows] == [("mine", n) for n in ("1", "", "0", "2")]
    assert not (site.home / "webser.sqlite3").exists()


@pytest.mark.slow
def test_turns_name_the_speakers_of_many_files_and_each_gets_its_own(install, folder, tmp_path):
    (turns := tmp_path / "turns.csv").write_text(
        'file,start,end,speaker\na,0,9,Ann\n"=b, 2",0,9,Bo\n'
    )
    asked = ["--model", "starter", "--turns", turns, "--format", "vtt", "-o", tmp_path / "out"]
    done = install().run("analyze", folder, *asked, status=1)
    assert "no turns for “quiet.wav”" in done.stderr
    assert "<v Ann>" in (tmp_path / "out/a.vtt").read_text()
    assert "<v Bo>" in (tmp_path / "out/più/=b, 2.vtt").read_text()


@pytest.mark.slow
def test_an_interrupted_run_resumes_to_the_same_table(install, starter, tmp_path):
    site, table = install(), tmp_path / "table.csv"
    asked = ["predict", needs.data("corpora/ravdess/Actor_01"), "--model", "starter", "-o"]
    running = site.start(*asked, table)
    wait_for(lambda: table.exists() and table.read_text().count("\n") > 3, every=0.01)
    running.send_signal(signal.SIGINT)
    assert (running.wait(), table.read_text().count("\n") < 61) == (130, True)
    assert "--resume" in site.run(*asked, table, status=1).stderr
    site.run(*asked, table, "--resume")
    site.run(*asked, tmp_path / "whole.csv")
    assert table.read_bytes() == (tmp_path / "whole.csv").read_bytes()


@pytest.mark.slow
def test_the_command_and_python_give_one_embedding(install, folder, starter):
    done = install().run("embed", folder, "--model", "starter", "--json", status=1)
    speech, broken, quiet, _ = json.loads(done.stdout)
    assert speech["embedding"] == pytest.approx(starter.embed(folder / SOUNDS[0]), abs=1e-5)
    assert len(speech["embedding"]) == starter.embedding_size
    assert (broken["embedding"], quiet["embedding"]) == (None, None)


@given(
    st.dictionaries(st.text('=-a,"é\n', min_size=1, max_size=4), st.integers(0, 3), max_size=5),
    st.floats(0, 1),
)
def test_a_table_cut_short_anywhere_resumes_to_the_same_rows(tmp_path_factory, counts, share):
    def run():
        header = ["file", "model", "number"]
        with table_output(table, True, header, "m", list(counts)) as (add, left):
            for file in left:
                add([[file, "m", 100 + number] for number in range(counts[file])])
        return table.read_bytes()

    table = tmp_path_factory.mktemp("cut") / "table.csv"
    whole = run()
    header_size = whole.index(b"\n") + 1
    table.write_bytes(whole[: header_size + round(share * (len(whole) - header_size))])
    assert run() == whole


def test_resuming_loses_no_other_rows_and_mixes_no_models(tmp_path):
    def run(model, file):
        with table_output(tmp_path / "t", True, ["file", "model"], model, [file]) as (add, _):
            add([[file, model]])

    run("m", "a")
    run("m", "b")
    with pytest.raises(Exception, match="not written with this model"):
        run("other", "c")
    assert (tmp_path / "t").read_text("utf-8-sig") == "file,model\na,m\nb,m\n"
