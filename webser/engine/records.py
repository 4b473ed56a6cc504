"""The base of every record that is stored or sent as JSON."""

import hashlib
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Text = Annotated[str, Field(max_length=1_000, pattern=r"^[^\x00]*$")]
"""Text that any database can hold."""


class Record(BaseModel):
    """Immutable, and checked when it is made. No class's name is part of its JSON."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")

    @property
    def fingerprint(self) -> str:
        """Equal for records of equal values. It names caches, and is never stored in a model."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]
