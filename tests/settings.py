"""The real settings, pointed at a scratch folder so that tests never touch anyone's data."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="webser-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ["WEBSER_HOME"] = _home
for _name in ("DATABASE_URL", "REDIS_URL", "WEBSER_URL", "WEBSER_SMTP_URL"):
    os.environ.pop(_name, None)

import dj_database_url  # noqa: E402

from webser.settings import *  # noqa: E402, F403
from webser.settings import DATABASES, HOME  # noqa: E402

if os.environ.get("WEBSER_TEST_ON_POSTGRES"):
    DATABASES["default"] = dj_database_url.parse(os.environ["WEBSER_TEST_POSTGRES"])
else:
    # A file rather than memory, because sockets reach the database from other threads.
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
