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

from webser.engine.learners.base import FitInput, Fitted
from webser.engine.learners.linear import linear_graph


def _fit(estimator: Any, given: FitInput, **export: str) -> Fitted:
    given.progress("Fitting", 0)
    features = given.train[:]
    with warnings.catch_warnings():
        # The paper keeps the default of 200 iterations, whether or not that converges.
        warnings.simplefilter("ignore", ConvergenceWarning)
        estimator.fit(features, given.train.labels)
    model = to_onnx(estimator, features[:1], options={"zipmap": False, **export}, target_opset=17)
    del model.graph.output[0]  # The winning label; probabilities are the one output served.
    model.graph.name = "webser"  # Random otherwise, which would make equal models differ.
    return Fitted(model.SerializeToString())


def tree(given: FitInput) -> Fitted:
    return _fit(DecisionTreeClassifier(random_state=given.seed), given)


def forest(given: FitInput) -> Fitted:
    return _fit(RandomForestClassifier(random_state=given.seed, n_jobs=-1), given)


def mlp(given: FitInput) -> Fitted:
    return _fit(MLPClassifier(random_state=given.seed), given)


def knn(given: FitInput) -> Fitted:
    estimator = KNeighborsClassifier(min(given.settings["neighbours"], len(given.train)))
    # By default the distances are exported as a loop, which is slow, and refused on import.
    return _fit(estimator, given, optim="cdist")


def dummy(given: FitInput) -> Fitted:
    """scikit-learn's default dummy: every clip gets the classes' shares of the training set."""
    shares = np.bincount(given.train.labels) / len(given.train)
    return Fitted(linear_graph(np.zeros((given.train[:1].shape[1], given.classes)), np.log(shares)))
