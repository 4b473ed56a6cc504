"""Forms for importing a corpus and describing it."""

from typing import Any

from django import forms

from apps.corpora.models import Corpus
from apps.uploads.forms import UploadedForm
from webser.engine.corpora.paths import is_path_field

ROLES = ("file", "emotion", "speaker", "sex", "start", "end")


class ImportForm(UploadedForm):
    name = forms.CharField(max_length=100)
    add = forms.BooleanField(required=False, widget=forms.HiddenInput)
    plain = forms.BooleanField(required=False)


class TermsForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Corpus
        fields = ("licence", "language", "source")


class LayoutForm(forms.Form):
    """Asks which field plays which role, among those that the import found."""

    def __init__(self, data: Any, values: dict[str, list[str]], guess: dict[str, str]) -> None:
        super().__init__(data, initial=guess)
        choices = [
            ("", "Not given"),
            *((name, f"{name}: {', '.join(seen[:3])}"[:70]) for name, seen in values.items()),
        ]
        has_sheet = not all(map(is_path_field, values))
        for role in ROLES if has_sheet else ROLES[1:4]:
            self.fields[role] = forms.ChoiceField(
                choices=choices, required=role in ("file", "emotion")
            )
