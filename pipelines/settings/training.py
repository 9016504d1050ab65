"""Settings of features, models and evaluation."""

from pipelines.settings.base import Section


class FeatureSettings(Section):
    pass


class TrainSettings(Section):
    pass


class EvaluateSettings(Section):
    pass
