"""Failures that a user can act on. Each message names the cause and the next step."""


class WebserError(Exception):
    """Bad input or a missing resource, worded for the person who must fix it."""


class AudioError(WebserError):
    """A file or signal that cannot be used as speech."""


class CorpusError(WebserError):
    """An archive, folder or label sheet that cannot become a corpus."""


class ExperimentError(WebserError):
    """Data or settings that cannot give a sound model or score."""


class ModelError(WebserError):
    """A model file or pretrained weights that cannot be loaded."""
