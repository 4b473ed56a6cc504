"""Receiving a browser's uploads."""

from django.http import HttpResponse, JsonResponse

from apps.teams.access import TeamRequest, member_post, team_view
from apps.teams.models import Role
from apps.ui.forms import cleaned
from apps.uploads import services
from apps.uploads.forms import BeginUpload, Slice


@member_post
def begin_upload(request: TeamRequest) -> HttpResponse:
    values = cleaned(BeginUpload(request.POST))
    upload = services.begin(request.membership, files=values.pop("count"), **values)
    return JsonResponse(
        {"id": upload.pk, "received": services.received(upload), "slice": services.SLICE_BYTES}
    )


@team_view(put=Role.MEMBER)
def upload_slice(request: TeamRequest, pk: int) -> HttpResponse:
    services.write_slice(
        services.mine(request.membership, pk), data=request.body, **cleaned(Slice(request.GET))
    )
    return JsonResponse({})
