"""Behind a real nginx with HTTPS, beside a mail server and a Redis with TLS, and under Ctrl-C."""

import json
import re
import signal
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from email import message_from_bytes, policy
from pathlib import Path
from queue import Queue

import psutil
import pytest
import requests
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests import needs
from tests.installation import Installation, free_port, wait_for
from tests.system.helpers import attempt_of
from tests.system.test_faults import is_gone

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[2] / "docs/deploying.md"
NGINX = """
daemon off; master_process off; pid pid; events {{}}
http {{
  access_log off; client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;
  uwsgi_temp_path t; scgi_temp_path t;
  server {{
    listen 127.0.0.1:{port} ssl; ssl_certificate {certificate}; ssl_certificate_key {key};
    {location}
  }}
}}
"""


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """A certificate that no authority has signed, and its key."""
    folder = tmp_path_factory.mktemp("keys")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out certificate"
    names = ["-addext", "subjectAltName=DNS:localhost"]
    command = [needs.program("openssl"), *request.split(), *names]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return {name: folder / name for name in ("certificate", "key")}


@contextmanager
def listening(port, *command):
    def is_up():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(is_up)
            yield
        finally:
            process.kill()


class Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 localhost\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                mail = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.mails.put(message_from_bytes(mail, policy=policy.default))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


@pytest.fixture(scope="module")
def site(tmp_path_factory, keys):
    folder, port = tmp_path_factory.mktemp("nginx"), free_port()
    with socketserver.TCPServer(("127.0.0.1", 0), Smtp) as smtp:
        threading.Thread(target=smtp.serve_forever, daemon=True).start()
        environment = {
            "WEBSER_URL": f"https://localhost:{port}",
            "WEBSER_SMTP_URL": f"smtp://127.0.0.1:{smtp.server_address[1]}",
        }
        with Installation(folder / "home", **environment) as site:
            site.public, site.certificate = environment["WEBSER_URL"], str(keys["certificate"])
            site.mails = smtp.mails = Queue()
            site.python(
                "from apps.teams import models, services\n"
                "user = models.User(username='owner', email='owner@example.org')\n"
                "user.set_password('correct horse'); services.make_first_account(user)"
            )
            site.serve("--no-workers")
            location = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.S)[1]
            location = location.replace(":8000", f":{site.port}")
            (folder / "conf").write_text(NGINX.format(port=port, location=location, **keys))
            with listening(
                port, needs.program("nginx"), "-p", folder, "-c", "conf", "-e", "stderr"
            ):
                yield site
        smtp.shutdown()


def submit(site, path, form, **headers):
    browser = requests.Session()
    browser.trust_env, browser.verify = False, site.certificate
    browser.get(site.public + path)
    form = form | {"csrfmiddlewaretoken": browser.cookies["webser_csrf"]}
    return browser, browser.post(
        site.public + path, form, headers={"Origin": site.public} | headers
    )


def test_live_opens_for_the_public_address_and_no_other(site):
    browser, _ = submit(site, "/sign-in/", {"username": "owner", "password": "correct horse"})
    address = f"{site.public.replace('http', 'ws')}/t/1/live/socket"
    options = {
        "ssl": ssl.create_default_context(cafile=site.certificate),
        "additional_headers": {"Cookie": f"webser_session={browser.cookies['webser_session']}"},
        "open_timeout": 120,
        "proxy": None,
    }
    with connect(address, origin=site.public, **options) as live:
        live.send(json.dumps({"type": "start", "rate": 16_000, "model": "absent"}))
        assert json.loads(live.recv())["code"] == 4404
    with pytest.raises(InvalidStatus, match="403"):
        connect(address, origin="https://localhost", **options)


def test_a_client_cannot_choose_its_address(site):
    guess = {"username": "nobody", "password": "guess"}
    pages = [
        submit(site, "/sign-in/", guess, **{"X-Forwarded-For": f"127.0.1.{n}"})[1].text
        for n in range(6)
    ]
    assert "Too many failed" in pages[-1]


def test_a_reset_mail_links_to_the_public_address(site):
    browser, _ = submit(site, "/password/reset/", {"email": "owner@example.org"})
    link = re.search(r"https?://\S+", site.mails.get(timeout=120).get_content())[0]
    assert link.startswith(f"{site.public}/password/reset/")
    assert "new_password1" in browser.get(link).text


CONNECT = """
from kombu import Connection
from webser.celery import _with_checks, app
for url in (app.conf.broker_url, _with_checks("{url}?ssl_ca_certs={certificate}")):
    try:
        print(Connection(url).channel().client.ping())
    except Exception as error:
        print("CERTIFICATE_VERIFY_FAILED" in str(error) and "refused")
"""


def test_redis_must_have_a_trusted_certificate(install, keys):
    port = free_port()
    url, files = f"rediss://localhost:{port}", ["--tls-cert-file", keys["certificate"]]
    options = f"--port 0 --bind 127.0.0.1 --tls-port {port} --tls-auth-clients no".split()
    server = [needs.program("redis-server"), *options, *files, "--tls-key-file", keys["key"]]
    with listening(port, *server, "--save", ""):
        said = install(REDIS_URL=url).python(CONNECT.format(url=url, **keys))
    assert said.split() == ["refused", "True"]


def test_ctrl_c_on_a_busy_worker_hands_its_job_back(install, toy_folder):
    site = install()
    site.python(
        "from pathlib import Path\n"
        "from apps.corpora.services import start_import\n"
        "from apps.teams.services import first_team\n"
        f"start_import(first_team(), Path('{toy_folder}'), name='toy')"
    )
    worker = site.start("worker")
    # Held still, it is a job that would never end.
    (attempt := wait_for(lambda: attempt_of(site), every=0.02)).suspend()
    try:
        worker.send_signal(signal.SIGINT), worker.send_signal(signal.SIGINT)
        assert worker.wait(60) == 0
    finally:
        with suppress(psutil.NoSuchProcess):
            attempt.resume()
    wait_for(lambda: is_gone(attempt))
    state = (
        "from apps.jobs.models import Job\nprint(*Job.objects.values_list('state', 'crashes')[0])"
    )
    assert site.python(state) == "queued 0"
    assert "Traceback" not in site.log.read_text()
