"""The methods section's sentences on exclusion rules, tests and correlations."""

from trialwise.config import exclusion as rules
from trialwise.report.model_methods import listed, plain
from trialwise.report.text import Rich, join, rich
from trialwise.summaries.panel import Results
from trialwise.tables import OK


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
    distance = (
        f"{rule.sd:g} standard deviations from their group's mean"
        if rule.sd
        else f"{rule.mad:g} scaled median absolute deviations from their group's median"
    )
    return rich("whose {} lay more than {}", join([plain(score) for score in rule.scores], ", ", " or "), distance)


def statistics(results: Results) -> Rich:
    dataset, table = results.dataset, results.analyses
    ran = table[table["status"] == OK]
    if ran.empty:
        return Rich()
    kinds = " ".join(ran["analysis"].unique())
    one_sided = ran["name"][ran["alternative"].isin(["greater", "less"])].unique()
    sentences = [
        rich("The analyses were: {}.", listed(ran["analysis"].unique())),
        rich(
            "Tests were two-sided{}, and intervals are 95%.",
            rich(" except {}", listed(one_sided)) if len(one_sided) else "",
        ),
    ]
    if ran["quantity"].str.contains("| group", regex=False).any():
        sentences.append(
            rich(
                "Correlations over several groups were adjusted for group{}.",
                ", unless stated"
                * any(getattr(a, "adjust_for_group", True) is False for a in dataset.correlations.values()),
            )
        )
    remarks = {
        "latent": (
            "Relations of learning to initial performance and generalization were tested by likelihood ratio in a"
            " latent growth model of all sessions, which separates true differences from day-to-day variation and"
            " sampling error."
        ),
        "ANOVA": "ANOVAs used type III sums of squares, with Greenhouse-Geisser corrections.",
        "difference of": "Correlations were compared by their Fisher transforms [@steiger1980].",
        "ratio": "Ratios of means have Fieller's intervals.",
    }
    sentences += [rich(remark) for kind, remark in remarks.items() if kind in kinds]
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
        count = results.read("specifications")["specification"].nunique()
        sentences.append(
            rich(
                "Tests and correlations were repeated under {} combinations of {}; hierarchical fits were not.",
                count,
                listed(dataset.alternatives),
            )
        )
    return join(sentences)
