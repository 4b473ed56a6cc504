"""Making and scoring models: training, personal models, evaluation and metrics."""
