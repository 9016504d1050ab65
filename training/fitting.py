"""Make a model and train it."""

import torch

from training.data import Pairs
from training.model import Curve, Model, Run
from training.options import Options
from training.registry import ModelEntry


def fit_model(entry: ModelEntry, options: Options, train: Pairs, val: Pairs, run: Run) -> tuple[Model, Curve]:
    torch.manual_seed(run.seed)
    kind = entry.load()
    model = kind(options, kind.plan(options, train)).to(run.device).eval()
    return model, model.fit(train, val, run)
