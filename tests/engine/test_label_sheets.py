import contextlib

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import sounds
from webser.engine.corpora.ingest import stored_path
from webser.engine.corpora.records import Choices, Entry, UnclearLayoutError
from webser.engine.corpora.survey import survey
from webser.engine.errors import WebserError
from webser.engine.sound.audio import read_audio

CLEAN = (
    "file,emotion,speaker,sex\n"
    "clips/a.wav,angry,01,female\nclips/é.wav,happy,02,male\nclips/c.wav,sad,01,female\n"
)
EXPECTED = [
    Entry("clips/a.wav", "angry", "01", "female"),
    Entry("clips/c.wav", "sad", "01", "female"),
    Entry("clips/é.wav", "happy", "02", "male"),
]
AS_SAVED = {
    "clean": CLEAN.encode(),
    "Excel's UTF-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "a title and empty rows": (
        "Our labels, final;;;\n;;;\n" + CLEAN.replace(",", ";").replace("\n", "\n\n")
    ).encode(),
    "a separator line": ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
    "other headers": CLEAN.replace(
        "file,emotion,speaker,sex", "File Name, Label ,Speaker ID,Gender"
    ).encode(),
    "Hugging Face": CLEAN.replace("file,emotion", "file_name,label").encode(),
    "backslashes": CLEAN.replace("clips/", "C:\\Users\\me\\clips\\").encode(),
    "bare names": CLEAN.replace("clips/", "").replace(".wav", "").encode(),
    "other spellings": CLEAN.replace("angry", "ANGER")
    .replace("happy", " happiness ")
    .replace("female", "F")
    .encode(),
    "full stops and full-width letters": CLEAN.replace(
        "happy,02,male", "\uff48appy.,02,M."
    ).encode(),
    "a speaker in scientific notation": (CLEAN + "clips/a.wav,angry,1.00E+00,female\n").encode(),
    "decomposed accents": CLEAN.replace("é", "e\u0301").encode(),
    "a repeated row": (CLEAN + "clips/a.wav,angry,01,female\n").encode(),
}


@pytest.fixture
def root(tmp_path):
    for entry in EXPECTED:
        sounds.write(tmp_path / entry.file)
    return tmp_path


def read(root, text, choices=None):
    (root / "labels.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return survey(root, choices)


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_sheet_gives_the_same_corpus_however_it_was_saved(root, form):
    listing = read(root, AS_SAVED[form])
    assert (listing.entries, listing.skipped) == (EXPECTED, [])


def test_an_excel_workbook(root):
    workbook = openpyxl.Workbook()
    for row in [
        ["Our labels"],
        [],
        *(line.split(",") for line in CLEAN.splitlines()[:-1]),
        ["clips/c.wav", "sad", 1, "f"],
    ]:
        workbook.active.append(row)
    workbook.save(root / "labels.xlsx")
    assert survey(root).entries == EXPECTED
    workbook.active.merge_cells("B4:B5")
    workbook.save(root / "labels.xlsx")
    assert [entry.emotion for entry in survey(root).entries] == ["angry", "sad", "angry"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "clips/a.wav,sad,01,female\n", "line 5 lists “clips/a.wav” again"),
        ("file,emotion,start\nclips/a.wav,sad,soon\n", "line 2: “soon” is not a time"),
        (
            "file,emotion,speaker\nclips/a.wav,sad,#REF!\n",
            "line 2 holds the spreadsheet error #REF!",
        ),
        ("file,emotion,start,end\nclips/a.wav,sad,2,1\n", "not after its start"),
        ("file,emotion,start,end\nclips/a.wav,sad,0,5,1,5\n", "more cells than the header"),
        ("file,emotion,emotion\nclips/a.wav,sad,happy\n", "emotion may be in “column 2”"),
    ],
)
def test_an_ambiguous_sheet_names_its_cause(root, text, message):
    with pytest.raises(WebserError, match=message):
        read(root, text)


@pytest.mark.parametrize(
    "time", ["1200.5", "1,200.5", "1.200,5", "1 200,5", "1.2005E+03", "20:00,5"]
)
def test_a_time_however_it_was_written(root, time):
    assert read(root, f"file;emotion;start\nclips/a.wav;sad;{time}\n").entries[0].start == 1200.5


def test_joiners_stay_only_where_they_are_spelling(root):
    persian = "\u0628\u06cc\u200c\u062d\u0633"
    listing = read(root, f"file,emotion\nclips/a.wav,{persian}\nclips/c.wav,sad\u200d\n")
    assert [entry.emotion for entry in listing.entries] == [persian, "sad"]


def test_a_name_that_two_files_share_is_not_guessed(root):
    sounds.write(root / "other/a.wav")
    with pytest.raises(WebserError, match=r"could be clips/a\.wav or other/a\.wav"):
        read(root, "file,emotion\na.wav,sad\n")


def test_missing_files_and_unlisted_files_are_reported(root):
    listing = read(root, "file,emotion\nclips/a.wav,sad\nclips/gone.wav,sad\nclips/c.wav,N/A\n")
    assert [(item.file, item.reason) for item in listing.skipped] == [
        ("clips/gone.wav", "labels.csv, line 3 names no audio file in the corpus."),
        ("clips/c.wav", "labels.csv, line 4 gives no emotion."),
        ("clips/é.wav", "No label sheet lists it."),
    ]


@pytest.mark.parametrize(
    ("header", "fields"),
    [("Datei,Gefühl,Wer,x\n", ("Gefühl", "Wer")), ("", ("column 2", "column 3"))],
)
def test_unknown_columns_are_asked_about(root, header, fields):
    text = header + CLEAN.partition("\n")[2]
    with pytest.raises(UnclearLayoutError) as asked:
        read(root, text)
    assert asked.value.reading.values[fields[0]] == ["angry", "sad", "happy"]
    entries = read(
        root, text, Choices(dict(zip(("emotion", "speaker"), fields, strict=True)))
    ).entries
    assert [(e.emotion, e.speaker) for e in entries] == [(e.emotion, e.speaker) for e in EXPECTED]


def test_stretches_of_one_file_are_cut_exactly(tmp_path):
    whole = read_audio(sounds.write(tmp_path / "talk.wav", sounds.hum(seconds=12)))
    (tmp_path / "nkululeko.csv").write_text(
        "file;start;end;emotion\n"
        "talk.wav;0 days 00:00:09.5;NaT;sad\ntalk.wav;1,5;0:06;happy\n"
        "talk.wav;5;7;angry\ntalk.wav;11;2000;fear\n"
    )
    kept, (skipped,) = sounds.ingested(tmp_path, tmp_path / ".store")
    for sound, (start, end) in zip(kept, [(1.5, 6), (5, 7), (9.5, 12)], strict=True):
        stored = read_audio(stored_path(tmp_path / ".store", sound.digest))
        assert np.array_equal(stored, whole[int(start * 16_000) : int(end * 16_000)])
    assert "ends after the file does" in skipped.reason


@given(
    st.lists(
        st.sampled_from(
            [
                b"file",
                b"emotion",
                b"start",
                b"a.wav",
                b"sad",
                b"1",
                *(bytes([b]) for b in b',;"\n\r\0\xff\xe9'),
            ]
        )
    )
)
def test_any_bytes_give_a_listing_or_a_message(root, pieces):
    with contextlib.suppress(WebserError):
        assert all(
            entry.emotion and (root / entry.file).exists()
            for entry in read(root, b"".join(pieces)).entries
        )
