"""Scaling and reducing features, fitted on the training part alone."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from webser.engine.arrays import Floats

Scaling = Literal["none", "min-max", "min-max, PCA", "min-max, pruned"]

_MIN_MAX = ("mean", "offset", "scale")
_ARRAYS: dict[Scaling, tuple[str, ...]] = {
    "none": (),
    "min-max": _MIN_MAX,
    "min-max, PCA": (*_MIN_MAX, "projection"),
    "min-max, pruned": (*_MIN_MAX, "projection"),
}
_COMPONENTS = 80
_MAX_CORRELATION = 0.9


@dataclass(frozen=True)
class Scaler:
    """Acts on the last axis. With no arrays, it leaves features as they are."""

    arrays: dict[str, Floats]

    @classmethod
    def checked(cls, scaling: Scaling, arrays: dict[str, Floats]) -> Scaler:
        """From stored arrays, which must be those of the stated scaling."""
        if arrays.keys() != set(_ARRAYS[scaling]):
            raise ValueError(f"these are not the arrays of the scaling “{scaling}”")
        return cls(arrays)

    def __call__(self, features: NDArray[Any]) -> Floats:
        values: Floats = features.astype(np.float32)
        if "offset" in self.arrays:
            # What Praat could not measure becomes the training mean.
            filled = np.where(np.isnan(values), self.arrays["mean"], values)
            values = (filled - self.arrays["offset"]) * self.arrays["scale"]
        if "projection" in self.arrays:
            values = values @ self.arrays["projection"]
        return values


def fit_scaler(scaling: Scaling, features: NDArray[Any]) -> Scaler:
    if scaling == "none":
        return Scaler({})
    flat = features.reshape(-1, features.shape[-1])
    # fmin and fmax pass over NaN without copying the array.
    least, greatest = np.nan_to_num(np.fmin.reduce(flat)), np.nan_to_num(np.fmax.reduce(flat))
    known = ~np.isnan(flat)
    mean = flat.sum(0, np.float64, where=known) / np.maximum(known.sum(0), 1)
    arrays = {
        "mean": mean,
        "offset": least,
        "scale": 1 / np.where(greatest > least, greatest - least, 1),
    }
    if scaling != "min-max":
        covariance = np.cov(Scaler(arrays)(flat), rowvar=False)
        if scaling == "min-max, PCA":
            axes = np.linalg.eigh(covariance).eigenvectors[:, ::-1]
            arrays |= {"offset": mean, "projection": axes[:, :_COMPONENTS]}
        else:
            arrays["projection"] = np.eye(len(covariance))[:, _uncorrelated(covariance)]
    return Scaler({name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()})


def _uncorrelated(covariance: NDArray[np.float64]) -> list[int]:
    """The columns that no earlier kept column already describes."""
    deviation = np.sqrt(covariance.diagonal()) + 1e-12
    correlation = np.abs(covariance / np.outer(deviation, deviation))
    kept: list[int] = []
    for column in range(len(correlation)):
        if (correlation[column, kept] <= _MAX_CORRELATION).all():
            kept.append(column)
    return kept
