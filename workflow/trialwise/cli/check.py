"""Validate config and data, and say what the data hold."""

from pathlib import Path

from trialwise.config.load import dataset_files, load_dataset, load_project
from trialwise.errors import InputError, Problems, listing, suggest
from trialwise.paper.drawing.draw import check_font
from trialwise.results import Performance
from trialwise.scores.bounds import without_limits
from trialwise.study import Study
from trialwise.trials.build import Ingested


def _describe(data: Ingested) -> list[str]:
    trials, groups = data.trials, data.participants["group"].value_counts(sort=False)
    files = f"files:        {data.files['file'].nunique()}, with {data.files['rows_read'].sum():,} rows"
    if data.dropped:
        files += f" (dropped: {', '.join(f'{n:,} {reason}' for reason, n in data.dropped.items())})"
    participants = f"participants: {len(data.participants)}"
    if len(groups) > 1:
        participants += f" ({listing(f'{group}: {n}' for group, n in groups.items())})"
    lines = [files, participants]
    if len(trials):
        each = trials.groupby("participant").size()
        roles = trials.groupby("role")["condition"].unique()
        lines += [
            f"sessions:     {listing(trials['session'].cat.categories)}",
            f"roles:        {listing(f'{role} ({listing(conditions, most=4)})' for role, conditions in roles.items())}",
            (
                f"trials:       {len(trials):,} ({each.min():,} to {each.max():,} each; {trials['timeout'].sum():,}"
                " time-outs)"
            ),
        ]
    if "correct" in trials:
        accuracy = trials.groupby("participant")["correct"].mean()
        lines.append(f"accuracy:     {trials['correct'].mean():.1%} ({accuracy.min():.1%} to {accuracy.max():.1%})")
    return lines + [f"note:         {note}" for note in data.notes]


def _describe_performance(performance: Performance) -> list[str]:
    sessions, lines = performance.sessions, []
    kinds = {
        "pooled fit": sessions["pooled_fit"] & sessions["bound"].isna(),
        "bounds": sessions["bound"].notna(),
        "unusable": sessions["value"].isna(),
    }
    for kind, rows in kinds.items():
        if rows.any():
            counts = listing(f"{n} {status}" for status, n in sessions["status"][rows].value_counts().items())
            lines.append(f"{kind + ':':<14}{counts}, of {len(sessions)} sessions")
    if strays := performance.staircases["off_track"].sum():
        lines.append(
            f"note:         {strays:,} trials lie off their staircase's track, and are left out of its replay."
        )
    return lines


def _check(study: Study) -> None:
    for line in _describe(study.ingested):
        print(f"  {line}")
    for line in _describe_performance(study.performance):
        print(f"  {line}")
    scores = study.exclusions.scores
    print(f"  excluded:     {scores['excluded'].count()} participants, {study.trials['excluded'].count():,} trials")
    names = without_limits(scores.columns.drop(["participant", "group", "excluded"]))
    print(f"  scores:       {listing(names, most=25)}")
    problems = Problems()
    with problems.gather():
        study.check()
    with problems.gather():
        check_font(study.dataset.style)
    problems.stop()


def check(asked: list[str]) -> None:
    project = load_project()
    paths: list[Path] = []
    for place in asked or [project.datasets]:
        if not asked or Path(place).is_file() or "/" in place:
            paths += dataset_files(project.model_copy(update={"datasets": place})).values()
        elif place in (known := dataset_files(project)):
            paths.append(known[place])
        else:
            raise InputError(f'there is no dataset "{place}". {suggest(place, known)}')
    problems = Problems()
    for path in paths:
        print(path.stem)
        with problems.gather():
            dataset = load_dataset(path, project)
            with problems.gather(str(path)):
                _check(Study.of(dataset, path.stem))
    problems.stop()
    print("No problems found.")
