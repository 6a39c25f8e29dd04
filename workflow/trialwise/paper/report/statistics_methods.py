"""The methods section's sentences on exclusion rules, tests and correlations."""

from trialwise.config import analyses
from trialwise.config import exclusion as rules
from trialwise.inference.run import STANDARD, with_standard
from trialwise.paper.report.model_methods import listed, plain
from trialwise.paper.report.text import Rich, join, rich
from trialwise.paper.results import Results
from trialwise.tables import OK

WELCH_F = (
    "Welch's *F* tests gave each group its own variance [@welch1951], in the general form of the test"
    " [@johansen1980], and their Bayes factors come from the likelihood of *F* [@johnson2005]."
)


def exclusion_rule(rule: rules.Rule, chance: float | None) -> Rich:
    match rule:
        case rules.ResponseTimes():
            limits = [f"below {rule.below:g}" if rule.below else "", f"above {rule.above:g}" if rule.above else ""]
            return rich("with a response time {}", join(limits, " or "))
        case rules.Timeouts():
            return rich("without an answer or a response time")
        case rules.TrialCondition() | rules.ScoreCondition():
            return rich(
                "for which {} held" if isinstance(rule, rules.TrialCondition) else "for whom {} held", rule.where
            )
        case rules.Listed():
            return rich("for these reasons: {}", "; ".join(dict.fromkeys(rule.participants.values())))
        case rules.SameResponse():
            return rich("who gave the same response more than {} times in a row", rule.more_than)
        case rules.FastResponses():
            return rich("who responded faster than {:g} on at least {} trials", rule.below, rule.at_least)
        case rules.Unfinished():
            return (
                rich("who completed fewer than {} trials", rule.trials)
                if rule.trials
                else rich("who did not reach the last session")
            )
        case rules.Chance():
            return rich("whose accuracy was not above {:.0%} (one-sided binomial test at {:g})", chance, rule.alpha)
    whose = "their group's" if rule.within_groups else "the whole sample's"
    distance = (
        f"{rule.sd:g} standard deviations from {whose} mean"
        if rule.sd
        else f"{rule.mad:g} scaled median absolute deviations from {whose} median"
    )
    return rich("whose {} lay more than {}", join([plain(score) for score in rule.scores], ", ", " or "), distance)


def _welch_t(test: analyses.TTest | analyses.Combined | analyses.Runs) -> bool:
    if isinstance(test, analyses.Runs):
        return True
    pooled = test.variances == "equal" if isinstance(test, analyses.Combined) else test.test == "student"
    return bool(test.between) and not pooled


def _anova_remarks(test: analyses.Anova) -> list[str]:
    if test.between and test.variances == "unequal":
        remarks = [WELCH_F]
        if any(len(levels) > 2 for levels in test.within.values()):
            remarks.append(
                "In mixed designs, effects of a repeated factor with more than two levels were tested by Box's"
                " approximation, which assumes neither sphericity nor equal covariances [@brunner1997]."
            )
        return remarks
    remarks = ["Classical ANOVAs used type III sums of squares."] if test.between else []
    if any(len(levels) > 2 for levels in test.within.values()):
        remarks.append("Classical tests of repeated measures had Greenhouse-Geisser corrections.")
    if len(test.within) > 1 and test.random_slopes:
        remarks.append(
            "Where an ANOVA had random slopes, the models behind its Bayes factors had them for every"
            " within-participant effect but the highest interaction [@vandenbergh2023]."
        )
    elif len(test.within) > 1:
        remarks.append("Where an ANOVA had no random slopes, participants differed only in their intercepts.")
    return remarks


def _latent_remarks(test: analyses.Latent, of_accuracy: bool) -> list[str]:
    remarks = [
        "Relations of learning to initial performance and generalization were tested by likelihood ratio in a latent"
        " growth model of the trained participants' sessions, which separates true differences from day-to-day"
        " variation and sampling error.",
        f"The first day's SD could be up to {test.first_day_noise:g} times that of other days, and successive days"
        f" could correlate up to {test.autocorrelation:g}.",
    ]
    if of_accuracy:
        remarks.append(
            "The model was fitted to proportions correct and to their log odds, and the larger *p* is given."
        )
    return remarks


def _remarks(analysis: analyses.Test | analyses.Association, of_accuracy: bool) -> list[str]:
    """What a reader needs to know of an analysis, beyond its name."""
    match analysis:
        case analyses.TTest() | analyses.Combined() | analyses.Runs() if _welch_t(analysis):
            return [
                "Beside Welch's test, Cohen's *d* divides by the root of the two variances' mean, and its interval and"
                " the Bayes factor come from the noncentral *t* distribution with Welch's degrees of freedom."
            ]
        case analyses.RankTest():
            return [
                "Rank tests were exact for samples of under 50 without ties or zeros, and otherwise used the normal"
                " approximation with a continuity correction."
            ]
        case analyses.Anova():
            return _anova_remarks(analysis)
        case analyses.Ancova(variances="unequal"):
            return [WELCH_F]
        case analyses.Latent():
            return _latent_remarks(analysis, of_accuracy)
        case analyses.Difference():
            return ["Correlations were compared by their Fisher transforms [@steiger1980]."]
        case analyses.Ratio():
            return ["Ratios of means have Fieller's intervals."]
    return []


def _analyses_run(results: Results, names: set[str]) -> list[analyses.Test | analyses.Association]:
    dataset = results.dataset
    return [
        analysis
        for section in STANDARD
        for name, analysis in with_standard(
            section, getattr(dataset, section), dataset.standard, results.evidence
        ).items()
        if name in names
    ]


def statistics(results: Results) -> Rich:
    dataset, table = results.dataset, results.analyses
    ran = table[table["status"] == OK]
    if ran.empty:
        return Rich()
    settings = _analyses_run(results, set(ran["name"]))
    one_sided = ran["name"][ran["alternative"].isin(["greater", "less"])].unique()
    sentences = [
        rich("The analyses were: {}.", listed(ran["analysis"].unique())),
        rich(
            "Tests were two-sided{}, and intervals are 95%.",
            rich(" except {}", listed(one_sided)) if len(one_sided) else "",
        ),
    ]
    if results.evidence.scores["group"].nunique() > 1:
        adjusted = {a.adjust_for_group for a in settings if isinstance(a, analyses.Correlation)}
        adjusted |= {True for a in settings if isinstance(a, analyses.Latent)}
        if True in adjusted:
            exception = ", unless stated" if False in adjusted else ""
            sentences.append(rich("Correlations over several groups were adjusted for group{}.", exception))
    if any(isinstance(a, analyses.TTest) and a.confirmed_by for a in settings):
        confirmed = "A significant mean change was reported only if it held on a second scale too (by default, logs)."
        sentences.append(rich(confirmed))
    outcome = results.evidence.outcome
    of_accuracy = outcome is not None and outcome.name == "accuracy"
    remarks = [remark for analysis in settings for remark in _remarks(analysis, of_accuracy)]
    sentences += [rich(remark) for remark in dict.fromkeys(remarks)]
    sources = {"δ": " [@rouder2009]", "JZS": " [@rouder2012]", "stretched": " [@ly2016]"}
    priors = ran[ran["prior"] != ""].groupby(
        ["prior", ran["h0"].where(ran["h0"].str.startswith("δ between"), "")], sort=False
    )
    for (prior, interval), own in priors:
        null = rich(", against the interval null {} [@morey2011]", interval) if interval else ""
        alike = ran["name"][ran["analysis"].isin(own["analysis"])].nunique() == own["name"].nunique()
        scope = rich(" for {}", listed(own["analysis" if alike else "name"].unique()))
        sentences.append(
            rich(
                "Bayes factors{} used the prior {}" + sources.get(prior.split()[0].rstrip(","), "") + "{}.",
                scope,
                prior,
                null,
            )
        )
    for family, method in dataset.families.items():
        count = ((table["family"] == family) & table["p_adjusted"].notna()).sum()
        correction = "Holm's method [@holm1979]" if method == "holm" else "the false discovery rate [@benjamini1995]"
        sentences.append(rich("The {} *p* values in the family {} were adjusted by " + correction + ".", count, family))
    if dataset.alternatives:
        count = results.specifications["specification"].nunique()
        sentences.append(
            rich(
                "Tests and correlations were repeated under {} distinct combinations of {}; model fits were not.",
                count,
                listed(dataset.alternatives),
            )
        )
    return join(sentences)
