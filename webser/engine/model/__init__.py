"""A trained model: the classifier, its answer, its manifest and its file."""
