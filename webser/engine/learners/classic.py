"""The papers' baselines, from scikit-learn."""

import warnings
from typing import Any

import numpy as np
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from webser.engine.learners.base import Fitted, Lesson
from webser.engine.learners.linear import linear_graph


def _fit(estimator: Any, lesson: Lesson, **export: str) -> Fitted:
    lesson.progress("Fitting", 0)
    features = lesson.train[:]
    with warnings.catch_warnings():
        # The paper keeps the default of 200 iterations, whether or not that converges.
        warnings.simplefilter("ignore", ConvergenceWarning)
        estimator.fit(features, lesson.train.labels)
    model = to_onnx(estimator, features[:1], options={"zipmap": False, **export}, target_opset=17)
    del model.graph.output[0]  # The winning label; probabilities are the one output served.
    model.graph.name = "webser"  # Random otherwise, which would make equal models differ.
    return Fitted(model.SerializeToString())


def tree(lesson: Lesson) -> Fitted:
    return _fit(DecisionTreeClassifier(random_state=lesson.seed), lesson)


def forest(lesson: Lesson) -> Fitted:
    return _fit(RandomForestClassifier(random_state=lesson.seed, n_jobs=-1), lesson)


def mlp(lesson: Lesson) -> Fitted:
    return _fit(MLPClassifier(random_state=lesson.seed), lesson)


def knn(lesson: Lesson) -> Fitted:
    estimator = KNeighborsClassifier(min(lesson.settings["neighbours"], len(lesson.train)))
    # By default the distances are exported as a loop, which is slow, and refused on import.
    return _fit(estimator, lesson, optim="cdist")


def dummy(lesson: Lesson) -> Fitted:
    """scikit-learn's default dummy: every clip gets the classes' shares of the training set."""
    shares = np.bincount(lesson.train.labels) / len(lesson.train)
    return Fitted(
        linear_graph(np.zeros((lesson.train[:1].shape[1], lesson.classes)), np.log(shares))
    )
