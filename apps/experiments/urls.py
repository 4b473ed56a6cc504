from django.urls import path

from apps.experiments import model_views, result_views, run_views, study_views

urlpatterns = [
    path("runs/", run_views.runs, name="runs"),
    path("runs/new/", run_views.new, name="run-new"),
    path("runs/<int:pk>/", run_views.run, name="run"),
    path("runs/<int:pk>/curves/", run_views.curves, name="run-curves"),
    path("runs/<int:pk>/folds.csv", run_views.folds, name="run-folds"),
    path("runs/<int:pk>/notes/", run_views.notes, name="run-notes"),
    path("runs/<int:pk>/again/", run_views.again, name="run-again"),
    path("runs/<int:pk>/delete/", run_views.delete, name="run-delete"),
    path("results/", result_views.results, name="results"),
    path("results/table.<form>", result_views.export, name="results-export"),
    path("results/compare/", result_views.compare, name="compare"),
    path("results/papers/", study_views.papers, name="papers"),
    path("results/papers/<key>/run/", study_views.run_paper, name="paper-run"),
    path("results/across-corpora/", study_views.grid, name="grid"),
    path("results/<int:pk>/", result_views.result, name="result"),
    path("results/<int:pk>/cell/", result_views.cell, name="result-cell"),
    path("results/<int:pk>/predictions.csv", result_views.predictions, name="result-predictions"),
    path("models/<int:pk>/", model_views.model, name="model"),
    path("models/<int:pk>/evaluate/", model_views.evaluate, name="model-evaluate"),
]
