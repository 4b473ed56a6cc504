"""What a client may say on the live socket, and the reasons for which it is closed."""

from enum import IntEnum
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

RATES = (8_000, 192_000)


class Close(IntEnum):
    """4000 plus the nearest HTTP status."""

    NONSENSE = 4400
    FORBIDDEN = 4403
    NO_MODEL = 4404
    IDLE = 4408
    REPLACED = 4409
    DELETED = 4410
    FAILED = 4500
    BUSY = 4503


class RefusedError(Exception):
    def __init__(self, code: Close, reason: str) -> None:
        super().__init__(reason)
        self.code = code


class Start(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    type: Literal["start"]
    rate: int = Field(ge=RATES[0], le=RATES[1])
    format: Literal["s16", "f32", "mulaw", "alaw"] = "s16"
    channels: int = Field(1, ge=1, le=2)
    model: str = Field("", max_length=100)
    frame_seconds: float | None = None
    save: bool = True
    keep_audio: bool = False
    acknowledge: bool = False
    resume: int | None = Field(None, ge=0, lt=2**63)
    token: str | None = Field(None, max_length=200)


class Stop(BaseModel):
    type: Literal["stop"]


_MESSAGE: TypeAdapter[Start | Stop] = TypeAdapter(
    Annotated[Start | Stop, Field(discriminator="type")]
)


def parse(text: str) -> Start | Stop:
    try:
        return _MESSAGE.validate_json(text)
    except ValidationError as error:
        problem = error.errors()[0]
        field = f"{problem['loc'][-1]}: " if problem["loc"] else ""
        raise RefusedError(
            Close.NONSENSE, f"Not a start or stop message. {field}{problem['msg']}."[:300]
        ) from error
