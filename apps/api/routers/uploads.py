"""Files that are sent in slices."""

from typing import Annotated, Any

from ninja import Field, Router, Schema

from apps.api.auth import member
from apps.api.schemas import Body
from apps.teams.access import TeamRequest
from apps.uploads import services as uploads
from webser.engine.records import Text

router = Router(tags=["uploads"])


class UploadIn(Body):
    size: int = Field(description="Of all the files together, in bytes.")
    files: int = 1
    fingerprint: Annotated[
        Text, Field(max_length=100, description="Give the same again to resume.")
    ] = ""


class UploadOut(Schema):
    id: int
    received: dict[str, int]


@router.post("/uploads", response=UploadOut, auth=member)
def begin_upload(request: TeamRequest, body: UploadIn) -> Any:
    upload = uploads.begin(request.membership, **body.model_dump())
    return {"id": upload.pk, "received": uploads.received(upload)}


_RAW = {
    "requestBody": {
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    }
}


@router.put("/uploads/{int:pk}", auth=member, openapi_extra=_RAW)
def upload_slice(request: TeamRequest, pk: int, path: str, offset: int = 0) -> Any:
    """Send up to 16 MB of the file at `path`, from byte `offset` on."""
    uploads.write_slice(
        uploads.mine(request.membership, pk), path=path, offset=offset, data=request.body
    )
    return {}
