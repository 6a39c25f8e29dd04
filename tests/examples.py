"""The files under config/examples, run in memory."""

from pathlib import Path

from helpers import ROOT
from trialwise.config.load import load_dataset
from trialwise.observers.families import prepare_observers
from trialwise.observers.fit import fit_observers
from trialwise.robustness.chain import Chain
from trialwise.simulation.run import simulate_groups
from trialwise.trials.build import ingest


def example(name, participants=None):
    dataset = load_dataset(ROOT / f"config/examples/{name}.yaml")
    for group in dataset.simulations.values():
        group.participants = participants or group.participants
    return dataset


def simulated(dataset):
    return simulate_groups(dataset.simulations, dataset.task, dataset.seed)


def evidence_of(dataset):
    """The trials and the evidence."""
    simulated(dataset).to_parquet("simulated.parquet")
    data = ingest(dataset, simulated=Path("simulated.parquet"))
    chain = Chain(data.trials, data.participants)
    evidence = chain.evidence(dataset)
    return chain.trials, evidence


def fitted(dataset, models=()):
    """The tables of the dataset's one family, and the participants with their true parameters."""
    trials, evidence = evidence_of(dataset)
    (settings,) = dataset.observers.values()
    settings.models = list(models)
    return (
        fit_observers(prepare_observers(settings, trials, evidence.scores, dataset.task), dataset.task, 1),
        evidence.scores,
    )
