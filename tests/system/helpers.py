from contextlib import suppress

import psutil

from tests import sounds

QUICK = {"recipe": "tree", "corpora": ["toy"], "folds": 2}


def with_corpus(site, folder, tmp_path):
    upload = site.upload(sounds.zipped(tmp_path / "toy.zip", folder.rglob("*"), folder))
    assert site.ended(site.api("corpora", {"upload": upload, "name": "toy"}))["state"] == "done"
    return site


def attempt_of(site):
    """The process in which one of this installation's jobs is running."""
    for process in site.processes:
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(process.pid).children(recursive=True):
                if "worker.attempt" in child.cmdline():
                    return child
    return None
