"""Webhooks go to a receiver on loopback. The guard is tried on addresses alone, with no connection."""

import base64
import hmac
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address, ip_network

import pytest
from django.db.models.functions import Now

from apps.jobs import posting, services, webhooks
from apps.jobs.models import Delivery, Webhook
from apps.teams.models import Membership, Role, Team
from tests.apps.helpers import at, finish
from tests.installation import free_port


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.messages.append((self.headers, body))
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(owner, settings):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        server.messages, server.status = [], 204
        server.url = f"http://localhost:{server.server_port}/hook"
        server.secret = point(owner, server.url).json()["secret"]
        yield server
        server.shutdown()


def point(client, url):
    return client.put("/api/webhook", {"url": url}, "application/json")


def cancelled(team):
    services.cancel(job := services.enqueue(team, "analyze", "A job", recording=7))
    return job


def resolve_to(monkeypatch, *addresses):
    found = [(0, 0, 0, "", (address, 0)) for address in addresses]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: found)


def test_each_ending_of_the_teams_jobs_is_announced_once_and_signed(team, receiver):
    cancelled(Team.objects.create(name="Rivals"))
    job = cancelled(team)
    assert (webhooks.announce(), webhooks.announce()) == (True, False)
    services.retry(job)
    assert not webhooks.announce()
    finish(job, "failed")
    webhooks.announce()
    documents = [json.loads(body) for _, body in receiver.messages]
    assert [each["type"] for each in documents] == ["job.cancelled", "job.failed"]
    assert (
        documents[1]["data"].items() >= {"id": job.pk, "recording": 7, "error": job.error}.items()
    )
    for headers, body in receiver.messages:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        digest = hmac.digest(base64.b64decode(receiver.secret[6:]), signed, "sha256")
        assert headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"
        assert headers["Host"] == f"localhost:{receiver.server_port}"


@pytest.mark.parametrize(("failures", "delivered"), [(2, True), (20, False)])
def test_a_message_is_tried_again_under_its_id_and_follows_no_redirect(
    owner, team, receiver, failures, delivered
):
    cancelled(team)
    for attempt in range(10):
        receiver.status = (500, 307)[attempt % 2] if attempt < failures else 200
        webhooks.announce()
        assert not webhooks.announce()
        Delivery.objects.exclude(due=None).update(due=Now())
    assert len(receiver.messages) == (3 if delivered else 8)
    assert len({headers["webhook-id"] for headers, _ in receiver.messages}) == 1
    assert ("Delivered" if delivered else "Given up") in owner.get(at(team, "jobs/")).text


def test_a_receiver_that_is_down_or_silent_is_named(owner, team, receiver, monkeypatch):
    monkeypatch.setattr(posting, "_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for port, outcome in [
            (free_port(), "No connection"),
            (silent.getsockname()[1], "No answer"),
        ]:
            point(owner, f"http://127.0.0.1:{port}/")
            job = cancelled(team)
            webhooks.announce()
            assert job.delivery_set.get().outcome.startswith(outcome)


def test_a_webhook_ends_with_its_makers_ownership_and_is_hidden_from_others(
    owner, team, person, receiver
):
    page = at(team, "jobs/")
    assert receiver.secret in owner.get(page).text
    assert receiver.url not in person(team, Role.MEMBER).get(page).text
    Membership.objects.filter(pk=owner.membership.pk).update(role=Role.MEMBER)
    cancelled(team)
    assert not webhooks.announce()
    assert "no longer an owner" in person(team, Role.OWNER).get(page).text
    owner.membership.delete()
    assert not Webhook.objects.exists()


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 "
    "255.255.255.255 :: ::1 fe80::1 fec0::1 fd00::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 "
    "64:ff9b::10.0.0.1 2002:a00:1::".split(),
)
def test_a_private_address_is_refused_in_any_dress(address):
    assert not posting.may_reach(ip_address(address))


def test_public_addresses_and_the_operators_networks_are_allowed(settings):
    settings.WEBHOOK_NETWORKS = [ip_network("10.1.0.0/16")]
    allowed = ["93.184.215.14", "2a00:1450::1", "64:ff9b::93.184.215.14", "10.1.2.3"]
    assert all(posting.may_reach(ip_address(address)) for address in allowed)
    assert not posting.may_reach(ip_address("10.2.0.1"))


def test_a_name_is_checked_when_it_is_set_and_again_for_each_message(owner, team, monkeypatch):
    monkeypatch.setattr("httpx2.AsyncClient.stream", lambda *_, **__: pytest.fail("It connected."))
    resolve_to(monkeypatch, "10.0.0.1")
    assert "no public address" in point(owner, "https://example.org/").json()["detail"]
    resolve_to(monkeypatch, "10.0.0.1", "93.184.215.14")
    assert posting.addresses_of(posting.parse("https://example.org/")) == ["93.184.215.14"]
    for bad in (
        "example.org",
        "file:///etc/passwd",
        "http://",
        "http://a:99999/",
        "http://a\r\nb/",
    ):
        assert "whole address" in point(owner, bad).json()["detail"]
    assert point(owner, "https://example.org/").status_code == 200
    resolve_to(monkeypatch, "10.0.0.1")
    job = cancelled(team)
    webhooks.announce()
    assert "no public address" in job.delivery_set.get().outcome
