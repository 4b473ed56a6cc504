"""A real installation for tests and benchmarks: the command, its server and its workers."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil
import requests

WEBSER = str(Path(sys.executable).with_name("webser"))


def wait_for(condition, seconds=120, every=0.1):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(every)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Installation:
    program = (WEBSER,)
    """What is run as `webser`."""

    def __init__(self, home, *, encoders=None, **environment):
        """`encoders` is a folder of graphs that have already been built, to save building them again."""
        self.home, self.port, self.processes = Path(home), free_port(), []
        self.home.mkdir(parents=True, exist_ok=True)
        if encoders:
            encoders.mkdir(exist_ok=True)
            (self.home / "pretrained").symlink_to(encoders)
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.home.with_suffix(".log")
        self.environment = {**os.environ, "WEBSER_HOME": str(self.home), **environment}
        self.environment.pop("DJANGO_SETTINGS_MODULE", None)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()

    def run(self, *arguments, status=0):
        done = subprocess.run(
            [*self.program, *map(str, arguments)],
            env=self.environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def python(self, code):
        """Run code with Django set up, and give back what it prints."""
        script = f"from webser.cli.common import set_up; set_up()\n{code}"
        return subprocess.check_output(
            [sys.executable, "-c", script], env=self.environment, text=True
        ).strip()

    def start(self, *arguments):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [*self.program, *map(str, arguments)], env=self.environment, stdout=log, stderr=log
            )
        self.processes.append(process)
        return process

    def serve(self, *options):
        self.server = self.start("serve", "--port", self.port, *options)
        wait_for(self._is_up, every=0.05)
        return self

    def _is_up(self):
        assert self.server.poll() is None, self.log.read_text()
        with (
            suppress(OSError),
            urllib.request.urlopen(f"{self.url}/healthz", timeout=10) as response,
        ):
            return response.status == 200

    def interrupt(self):
        """Press Ctrl-C. Gives the processes that the server had started."""
        family = psutil.Process(self.server.pid).children(recursive=True)
        self.server.send_signal(signal.SIGINT)
        self.server.wait(30)
        return family

    @property
    def welcome_link(self):
        return re.search(r"http://\S+/welcome/\S+", self.log.read_text())[0]

    def make_owner(self):
        """An account named `owner`, with the password `correct horse` and an API token."""
        self.token = self.python(
            "from apps.teams import services, models\n"
            "user = models.User(username='owner'); user.set_password('correct horse')\n"
            "services.make_first_account(user)\n"
            "print(services.create_token(user.membership_set.get(), 'test'))"
        )
        return self

    def signed_in(self, password="correct horse", username="owner"):
        """A session that has sent the sign-in form, and can send other forms."""
        browser = requests.Session()
        browser.get(f"{self.url}/sign-in/")
        form = {"username": username, "password": password}
        form["csrfmiddlewaretoken"] = browser.cookies["webser_csrf"]
        browser.post(f"{self.url}/sign-in/", form, allow_redirects=False)
        browser.headers["X-CSRFToken"] = browser.cookies["webser_csrf"]
        return browser

    def api(self, path, body=None, method=None, content_type="application/json"):
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type}
        request = urllib.request.Request(f"{self.url}/api/{path}", data, headers, method=method)
        with urllib.request.urlopen(request, timeout=120) as response:
            return json.load(response)

    def upload(self, path):
        upload = self.api("uploads", {"size": path.stat().st_size})["id"]
        with path.open("rb") as file:
            while part := file.read(2**23):
                self.api(
                    f"uploads/{upload}?path={path.name}&offset={file.tell() - len(part)}",
                    part,
                    "PUT",
                    "application/octet-stream",
                )
        return upload

    def job_when(self, job, condition, seconds=180):
        return wait_for(
            lambda: condition(state := self.api(f"jobs/{job['id']}")) and state, seconds
        )

    def ended(self, job, seconds=180):
        return self.job_when(
            job, lambda state: state["state"] not in ("queued", "running"), seconds
        )
