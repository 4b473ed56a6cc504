"""Django's settings. They need no editing: all that can change is read from the environment."""

import importlib.util
import ipaddress
import os
import secrets
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import dj_database_url
from filelock import FileLock

from webser.engine.storage import home, make_private

env = os.environ.get

HOME = home()
make_private(HOME)
_PACKAGE = Path(__file__).parent
# The wheel holds static/ and templates/ inside the package, and a checkout holds them beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent


def _generated_key() -> str:
    path = HOME / "secret-key"
    with FileLock(HOME / "secret-key.lock"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


SECRET_KEY = env("WEBSER_SECRET_KEY") or _generated_key()
DEBUG = env("WEBSER_DEBUG") == "1"

PUBLIC_URL = env("WEBSER_URL", "").rstrip("/")
_public = urlsplit(PUBLIC_URL)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [_public.hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
BEHIND_PROXY = _public.scheme == "https"
if BEHIND_PROXY:
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # Whether sibling hosts also speak HTTPS is for the domain's owner to declare, not for webser.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# Browsers share cookies between all ports of localhost, so Django's usual names would collide.
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "webser_session", "webser_csrf"

MAX_UPLOAD_BYTES = int(float(env("WEBSER_MAX_UPLOAD_GB", "100")) * 1e9)
MAX_UNPACKED_BYTES = int(float(env("WEBSER_MAX_UNPACKED_GB", "200")) * 1e9)
MAX_FILES = int(env("WEBSER_MAX_FILES", "1000000"))
MAX_CACHE_BYTES = int(float(env("WEBSER_CACHE_GB", "20")) * 1e9)
MAX_STREAMS = int(env("WEBSER_MAX_STREAMS", "32"))
QUEUES = ("default", "training", "gpu")
LEASE_SECONDS = float(env("WEBSER_LEASE_SECONDS", "30"))
METRICS_TOKEN = env("WEBSER_METRICS_TOKEN", "")
WEBHOOK_NETWORKS = [
    ipaddress.ip_network(network, strict=False)
    for network in env("WEBSER_WEBHOOK_NETWORKS", "").replace(",", " ").split()
]
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20

DATABASES = (
    {"default": dj_database_url.parse(url)}
    if (url := env("DATABASE_URL"))
    else {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": HOME / "webser.sqlite3",
            # Without all three, writers in several processes fail with "database is locked".
            "OPTIONS": {
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; "
                # Deleted rows would otherwise stay readable in the file's free pages.
                "PRAGMA secure_delete=ON",
                "timeout": 60,
                "transaction_mode": "IMMEDIATE",
            },
        }
    }
)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
REDIS_URL = env("REDIS_URL", "")

if mail_url := env("WEBSER_SMTP_URL"):
    _mail = urlsplit(mail_url)
    _is_ssl = _mail.scheme == "smtps"
    _smtp = {
        "host": _mail.hostname,
        "port": _mail.port or (465 if _is_ssl else 587),
        "username": unquote(_mail.username or ""),
        "password": unquote(_mail.password or ""),
        "use_ssl": _is_ssl,
        "use_tls": bool(_mail.username) and not _is_ssl,
    }
    MAILERS = {
        "default": {"BACKEND": "django.core.mail.backends.smtp.EmailBackend", "OPTIONS": _smtp}
    }
    DEFAULT_FROM_EMAIL = env("WEBSER_MAIL_FROM", f"webser@{_public.hostname}")
# Without a fixed address, a forged Host header could steer the link in a reset mail.
SENDS_MAIL = bool(mail_url and PUBLIC_URL)

INSTALLED_APPS = [
    # It gives runserver its sockets. Elsewhere it would only add Twisted to every start.
    *(["daphne"] if "runserver" in sys.argv else []),
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "lucide",
    "apps.ui",
    "apps.teams",
    "apps.jobs",
    "apps.uploads",
    "apps.corpora",
    "apps.registry",
    "apps.experiments",
    "apps.analysis",
    "apps.reports",
]
MIDDLEWARE = [
    "webser.metrics.TimingMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "apps.ui.middleware.PageMiddleware",
]
ROOT_URLCONF = "webser.urls"
ASGI_APPLICATION = "webser.asgi.application"
FORM_RENDERER = "apps.ui.forms.Renderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "apps.ui.templatetags.ui",
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
            ],
        },
    }
]


def _package_folder(name: str) -> Path:
    """Where a package's assets are, without paying for its import."""
    spec = importlib.util.find_spec(name)
    assert spec
    return Path(str(spec.origin)).parent


STATIC_URL = "/static/"
STATICFILES_DIRS = [
    _ASSETS / "static",
    ("plotly", _package_folder("plotly") / "package_data"),
    _package_folder("ninja") / "static",
]
STATIC_ROOT = HOME / "static"
SERVESTATIC_USE_FINDERS = True

AUTH_USER_MODEL = "teams.User"
AUTHENTICATION_BACKENDS = ["apps.teams.throttle.ThrottledBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "start"
TIME_ZONE = env("WEBSER_TIME_ZONE", "UTC")
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        "worker.tasks": {"level": "INFO"},
    },
}
