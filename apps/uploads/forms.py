"""What the browser says about an upload."""

from django import forms


class BeginUpload(forms.Form):
    size = forms.IntegerField()
    count = forms.IntegerField()
    fingerprint = forms.CharField(max_length=100, required=False)


class Slice(forms.Form):
    path = forms.CharField(strip=False)
    offset = forms.IntegerField()


class UploadedForm(forms.Form):
    """For forms whose files upload.js has sent ahead."""

    upload = forms.IntegerField(
        widget=forms.HiddenInput, error_messages={"required": "Choose a file first."}
    )
