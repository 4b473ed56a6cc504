"""Jobs that fetch, check or adapt a model."""

from apps.analysis.models import VoiceTake
from apps.jobs.lease import Lease
from apps.registry.models import Model
from apps.registry.services import classifier_of, register
from apps.uploads.services import received, still_there
from webser.engine.model import model_file
from webser.engine.sound.audio import read_audio


def prepare(lease: Lease) -> None:
    classifier_of(lease.job.subject(Model)).pipeline.front_end.prepare(lease.progress)
    with lease.finishing():
        pass


def import_model(lease: Lease) -> None:
    job = lease.job
    upload = still_there(job)
    classifier = model_file.load(upload.folder / next(iter(received(upload))), lease.progress)
    with lease.finishing():
        job.link = register(job.team, job.payload["name"], classifier).get_absolute_url()


def personalise(lease: Lease) -> None:
    # SciPy and the onnx package, which the other jobs here do without.
    from webser.engine.experiments.personal import teach

    job = lease.job
    base = classifier_of(job.subject(Model))
    base.pipeline.front_end.prepare(lease.progress)
    takes = VoiceTake.objects.filter(
        team=job.team, user=job.payload["user"], emotion__in=base.labels
    ).order_by("sentence")
    classifier, scores = teach(base, [(take.emotion, read_audio(take.path)) for take in takes])
    with lease.finishing():
        model = register(job.team, job.payload["name"], classifier)
        job.result = {**scores, "model": model.pk, "name": model.name}
