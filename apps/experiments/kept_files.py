"""A form's files, kept while its errors are put right. A browser would forget them."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile
from django.http import QueryDict

from apps.teams.access import TeamRequest
from apps.ui.forms import numbers
from apps.uploads import services as uploads
from apps.uploads.models import Upload


class KeepsFiles(forms.Form):
    """Each file field `x` takes the upload whose id is sent as `kept_x`, unless a new file is."""

    def __init__(self, request: TeamRequest, data: QueryDict | None) -> None:
        super().__init__(data)
        self._membership, self.files = request.membership, request.FILES.copy()
        self._lost: list[str] = []
        self.kept: dict[str, dict[str, Any]] = {}
        mine = Upload.objects.filter(team=request.team, user=request.user, sealed=False)
        ids = {name: numbers(request.POST.getlist(f"kept_{name}")) for name in self._file_fields}
        self._earlier = mine.filter(pk__in=[pk for each in ids.values() for pk in each])
        for name in self._file_fields:
            if name not in self.files and ids[name]:
                upload = mine.filter(pk__in=ids[name], fingerprint=name).first()
                if upload and (paths := uploads.received(upload)):
                    path = upload.folder / next(iter(paths))
                    self.files[name] = SimpleUploadedFile(path.name, path.read_bytes())
                else:
                    self._lost.append(name)

    @property
    def _file_fields(self) -> list[str]:
        return [name for name, field in self.fields.items() if isinstance(field, forms.FileField)]

    def clean(self) -> None:
        for name in self._lost:
            self.add_error(name, "The file that you chose is no longer kept. Choose it again.")

    def keep_files(self) -> None:
        """Call this before showing the form again."""
        self.forget_files()
        for name in self._file_fields:
            if isinstance(file := self.files.get(name), UploadedFile) and file.name:
                file.seek(0)
                data = file.read()
                upload = uploads.begin(self._membership, size=len(data), files=1)
                Upload.objects.filter(pk=upload.pk).update(fingerprint=name)
                uploads.write_slice(upload, path=file.name, offset=0, data=data)
                self.kept[name] = {"id": upload.pk, "name": file.name}

    def forget_files(self) -> None:
        self._earlier.filter(fingerprint__in=self._file_fields).delete()
