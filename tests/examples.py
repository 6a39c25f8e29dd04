"""The files under config/examples, run in memory."""

from helpers import ROOT
from trialwise import Study
from trialwise.config.load import load_dataset


def example(name, participants=None):
    dataset = load_dataset(ROOT / f"config/examples/{name}.yaml")
    for group in dataset.simulations.values():
        group.participants = participants or group.participants
    return dataset


def simulated(dataset):
    return Study.of(dataset).simulated_trials


def evidence_of(dataset):
    """The trials and the evidence."""
    study = Study.of(dataset)
    return study.trials, study.measured_evidence


def fitted(dataset, models=()):
    """The tables of the dataset's one family, and the participants with their true parameters."""
    ((name, settings),) = dataset.observers.items()
    settings.models = list(models)
    study = Study.of(dataset)
    return vars(study.family_fit(name)), study.exclusions.scores
