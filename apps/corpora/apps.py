from django.apps import AppConfig
from django.db.models.signals import pre_delete


class Corpora(AppConfig):
    name = "apps.corpora"

    def ready(self) -> None:
        # Models can be imported only now.
        from apps.corpora.erasure import before_corpus_goes

        # A signal, because a corpus also goes by cascade, with its team.
        pre_delete.connect(before_corpus_goes, self.get_model("Corpus"))
