"""The ASGI application: pages over HTTP, and the live socket."""

import os

from channels.auth import AuthMiddlewareStack
from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application
from django.urls import path, re_path

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webser.settings")
pages = get_asgi_application()

# Consumers import models, which exist only once Django has been set up.
from apps.analysis.live.consumer import LiveConsumer, NoSuchSocket  # noqa: E402

sockets = [
    path("t/<int:team_id>/live/socket", AuthMiddlewareStack(LiveConsumer.as_asgi())),
    path("api/live", LiveConsumer.as_asgi()),
    re_path("", NoSuchSocket.as_asgi()),
]
application = ProtocolTypeRouter({"http": pages, "websocket": URLRouter(sockets)})
