"""What the browser sends with recordings and takes."""

from django import forms

from apps.analysis.live.messages import RATES
from apps.analysis.voice import SENTENCES
from apps.uploads.forms import UploadedForm
from webser.engine.timeline.options import SpeakerCount, speaker_count


class AnalysisForm(UploadedForm):
    model = forms.CharField(required=False)
    channels = forms.CharField(required=False, empty_value="auto", max_length=100)
    speakers = forms.CharField(required=False, empty_value="auto")
    voice = forms.BooleanField(required=False)
    frame_seconds = forms.FloatField(required=False)
    keep_audio = forms.NullBooleanField(required=False)

    def clean_speakers(self) -> SpeakerCount:
        return speaker_count(self.cleaned_data["speakers"])

    def clean_keep_audio(self) -> bool:
        return self.cleaned_data["keep_audio"] is not False


class TakeForm(forms.Form):
    rate = forms.IntegerField(min_value=RATES[0], max_value=RATES[1])
    emotion = forms.CharField()
    sentence = forms.IntegerField(min_value=0, max_value=len(SENTENCES) - 1)
