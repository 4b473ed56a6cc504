"""What to tell a user about a failure that is no fault of the code."""

import errno

from django.core.exceptions import ObjectDoesNotExist
from django.db import OperationalError

from webser.engine.errors import WebserError


def explain(error: Exception) -> str:
    """The cause and the next step, or nothing if the error is unexpected."""
    if isinstance(error, WebserError):
        return str(error)
    if isinstance(error, ObjectDoesNotExist):
        return "Something that this job needs has been deleted."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Free some space, then retry."
    if isinstance(error, PermissionError):
        return f"There is no permission to use {error.filename}. Change its owner, or the path."
    if isinstance(error, OperationalError):
        return f"The database cannot be used: {error}. Check its server and disk, then retry."
    if isinstance(error, MemoryError) or type(error).__name__ == "ResourceExhaustedError":
        return "It ran out of memory. Try a smaller batch, picture or corpus."
    return ""
