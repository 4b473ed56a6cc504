import pytest

from webser.engine.timeline.exports import write
from webser.engine.timeline.stream import Segment
from webser.engine.timeline.summary import Analysis
from webser.engine.timeline.turn_files import TurnsError, read_turns
from webser.engine.timeline.turns import Turn

TURNS = [Turn(0.5, 2, "Zoë"), Turn(2.25, 64, "Bob")]
FILES = {
    "a.rttm": "SPEAKER a 1 0.5 1.5 <NA> <NA> Zoë <NA> <NA>\nSPEAKER a 1 2.25 61.75 <NA> <NA> Bob <NA> <NA>",
    "a.vtt": "WEBVTT\n\n00:00.500 --> 00:02.000\n<v Zoë>Hi\n\n00:02.250 --> 01:04.000\n<v Bob>Oh: no",
    "a.srt": "1\n00:00:00,500 --> 00:00:02,000\nZoë: Hi\n\n2\n00:00:02,250 --> 00:01:04,000\nBob: Yes",
    "a.csv": "Start;End;Speaker\n0,5;2;Zoë\n2,25;1:04;Bob",
    "a.tsv": "speaker\tonset (ms)\tduration (ms)\nZoë\t500\t1500\nBob\t2250\t61750",
}


def turns_of(name, data):
    return sorted(read_turns(name, data).of("a.wav", alone=True))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FILES)
def test_each_form_gives_the_same_turns_however_it_was_saved(name, encoding):
    assert turns_of(name, FILES[name].replace("\n", "\r\n").encode(encoding)) == TURNS


@pytest.mark.parametrize("form", ["rttm", "vtt", "TextGrid", "csv"])
def test_an_export_can_be_brought_back_as_turns(form):
    answer = {"emotion": "sad", "probabilities": {"sad": 1}, "unsure": False, "arousal": 0.5}
    segments = [Segment(channel=0, **turn._asdict(), **answer) for turn in TURNS]
    text = write(form, Analysis(70, ["sad"], segments), file="a.wav", model="m")
    assert turns_of(f"a.{form}", text.encode()) == TURNS


def test_a_file_of_many_recordings_gives_each_its_own():
    found = read_turns("all.csv", b"file,start,end,speaker\na,0,1,Ann\nday 2/b.wav,1,2,Bob")
    assert found.of("talks/day 2/B.wav", alone=False) == [Turn(1, 2, "Bob")]
    with pytest.raises(TurnsError, match="no turns for “c"):
        found.of("c.wav", alone=True)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.rttm", "SPEAKER a 1 0.5", "line 1 is cut short"),
        ("a.vtt", "WEBVTT\n\n00:00.500 --> 00:02.000\nHello", "names no speakers"),
        ("a.csv", "start,end,speaker\n3,2,Ann", "row 2: a turn needs a start and a later end"),
        ("a.csv", "start,end,speaker\n1,2,", "needs a speaker"),
        ("a.csv", "when,who\n1,Ann", "one column each for start, end and speaker"),
        ("a.TextGrid", 'File type = "ooTextFile"\n"TextGrid" 0 9 1', "not a whole TextGrid"),
    ],
)
def test_a_refusal_names_the_cause(name, text, message):
    with pytest.raises(TurnsError, match=message):
        read_turns(name, text.encode())
