"""A methods section, written from the settings and from what each step did."""

from trialwise.config import exclusion as rules
from trialwise.config import scores as scoring
from trialwise.config.task import Reversals
from trialwise.report.model_methods import learning_model, listed, observer_models, plain, simulations
from trialwise.report.statistics_methods import exclusion_rule, statistics
from trialwise.report.text import Block, Heading, Rich, join, rich
from trialwise.scores.standard import roles_in
from trialwise.summaries.panel import Results
from trialwise.tables import OK, TRAINED


def _sample(results: Results) -> Rich:
    dataset, trials, scores = results.dataset, results.read("trials"), results.read("scores")
    analysed = results.evidence.scores["group"].value_counts(sort=False)
    sentences = [rich("The data are simulated.")] * dataset.simulated
    extent = (
        rich(", with {:,} trials in {} session{}", len(trials), n := trials["session"].nunique(), "s" * (n > 1))
        if len(trials)
        else ""
    )
    sentences.append(rich("There were {} participants{}.", len(scores), extent))
    for name, rule in dataset.exclude.items():
        what, table = ("trials", trials) if isinstance(rule, rules.TrialRule) else ("participants", scores)
        sentences.append(
            rich(
                "We excluded {} {} (*n* = {:,}).",
                what,
                exclusion_rule(rule, dataset.task.chance),
                (table["excluded"] == name).sum(),
            )
        )
    each = rich(" ({})", listed(f"{n} in group {group}" for group, n in analysed.items())) if len(analysed) > 1 else ""
    sentences.append(
        rich(
            "That left {} participants{}." if dataset.exclude else "All {} were analysed{}, and nothing was excluded.",
            analysed.sum(),
            each,
        )
    )
    if len(trials) and (timeouts := trials["timeout"].sum()):
        sentences.append(
            rich(
                "{:,} trials lacked an answer or a response time; a missing value was left out of whatever needed it.",
                timeouts,
            )
        )
    return join(sentences)


def _performance(results: Results) -> Rich:
    task, outcome = results.dataset.task, results.evidence.outcome
    if outcome is None:
        return Rich()
    if outcome.name != "threshold":
        summary = "median response time of correct answers" if outcome.name == "rt" else f"mean {plain(outcome.name)}"
        return rich("Performance in each session and condition was the {}.", summary)
    method = results.dataset.thresholds[task.threshold or ""]
    scale = {
        "log": "a logarithmic scale",
        "db": "a decibel scale, and scores were computed on amplitudes",
        "linear": "a linear scale",
    }
    if isinstance(method, Reversals):
        rule = task.staircase
        assert rule
        counted = method.last_reversals or rule.last_reversals
        estimate = rich(
            "Staircases followed a {}-down-{}-up rule{}, which converges on {:.1%} correct [@levitt1971]. A run's "
            "threshold was the {} mean of {}, found by replaying the rule on the answers, and a session's was the "
            "arithmetic mean of its runs.",
            rule.down,
            rule.up,
            " (1-down-1-up until the first reversal)" * rule.quick_start,
            rule.convergence,
            "arithmetic" if task.scale == "linear" else "geometric",
            (
                f"its last {counted} reversals"
                if counted
                else "the largest even number of its last reversals that left out the first two"
            ),
        )
    else:
        estimate = rich(
            "Thresholds at {:.1%} correct, with lapses {}, came from maximum-likelihood {} functions for each "
            "participant, session and condition, with a guess rate of {:g} and a lapse rate of at most {:g}.",
            method.criterion or task.threshold_accuracy,
            plain(method.lapses),
            plain(method.function),
            task.chance,
            method.max_lapse,
        )
    unusable = (results.evidence.sessions["status"] != OK).sum()
    left_out = rich(
        "{} of {} thresholds could not be estimated, and were treated as missing.",
        unusable,
        len(results.evidence.sessions),
    )
    return join(
        [
            rich("Levels were on {}; {} ones were harder.", scale[task.scale], task.harder),
            estimate,
            left_out if unusable else "",
        ]
    )


def _score(score: scoring.Score) -> Rich:
    match score:
        case scoring.Formula():
            return rich("{}", score.of)
        case scoring.Summary() | scoring.Relation():
            against = f" against {score.against}" if isinstance(score, scoring.Relation) else ""
            where, by = (
                f" where {score.where}" * bool(score.where),
                f", for each {' and '.join(score.by)}" * bool(score.by),
            )
            return rich("the {} of {}{}{}{}", plain(score.measure), score.of or "trials", against, where, by)
        case scoring.Weights():
            predictors = [*score.predictors, *(f"the previous {name}" for name in score.previous)]
            return rich(
                "the weights of a {} regression of {} on {}{}",
                score.link,
                score.of,
                listed(predictors),
                f" (L2 penalty {score.l2:g})" * bool(score.l2),
            )
        case scoring.Consistency():
            return rich("the correlation, within each participant, of {} with {}", score.of, score.against)
        case scoring.Learning():
            return rich(
                "the {} improvement in {} from session {} to {}",
                "relative" if score.relative else "absolute",
                score.role,
                listed(score.early),
                listed(score.late),
            )
        case scoring.PredictedLearning():
            return rich(
                "learning in the {} condition, times the initial value in condition {} over that in the {} one",
                score.role,
                score.at,
                score.role,
            )
        case scoring.TransferIndex():
            return rich("1 − {} / {}", score.transfer, score.first)
        case scoring.LapseControlled():
            return rich(
                "the change in threshold when both sessions' psychometric functions had the last one's lapse rate"
            )
    return rich("the estimate of {} in model {}", score.parameter, score.fit)


def _scores(results: Results) -> Rich:
    sentences, sessions = [], results.evidence.sessions
    if "scores" in results.dataset.standard and (roles := [role for role in roles_in(sessions) if role.is_main]):
        assignment = "as declared" if results.dataset.design.roles else "as the sessions showed"
        if roles[0].name == TRAINED and len(roles) > 1:
            sentences.append(rich("Each participant's conditions were trained or untrained, {}.", assignment))
        elif len(roles) > 1:
            sentences.append(rich("Each condition was analysed alone."))
        sentences.append(
            rich(
                "Learning was the improvement from the first session to the last, and relative learning the same as a"
                " ratio [@lengyel2019]."
            )
        )
        if any(role.is_transfer for role in roles):
            sentences.append(
                rich(
                    "Generalization was that improvement in an untrained condition, and relative generalization the"
                    " ratio of its mean to mean learning."
                )
            )
        sentences.append(rich("A participant who missed either session had no score."))
    return join(
        sentences
        + [rich("The score {} was {}.", name, _score(score)) for name, score in results.dataset.scores.items()]
    )


def methods(results: Results, version: str) -> list[Block]:
    dataset = results.dataset
    models = [
        learning_model(
            name, results.fit(name, "about"), results.fit(name, "comparison") if model.compare_with else None
        )
        for name, model in dataset.learning.items()
        if not model.lenient
    ]
    if "blockwise" in dataset.standard and (about := results.read("blockwise/about"))["status"] == OK:
        models.append(
            rich(
                "Sessions were also fitted by a linear mixed model in log session, with Bambi [@capretto2022], with the"
                " random effects {}.",
                listed(about["random"]),
            )
        )
    sections: dict[str, list[Rich]] = {
        "Participants and exclusions": [_sample(results)],
        "Performance and scores": [_performance(results), _scores(results)],
        "Statistics": [statistics(results)],
        "Learning models": models,
        "Observer models": [observer_models(results, name) for name in dataset.observers],
        "Simulations": simulations(results),
        "Software": [
            rich("The analysis used trialwise {}, run by Snakemake [@molder2021], with seed {}.", version, dataset.seed)
        ],
    }
    blocks: list[Block] = []
    for title, parts in sections.items():
        if any(parts):
            blocks += [Heading(title), *filter(None, parts)]
    return blocks
