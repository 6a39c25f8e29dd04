"""The works that a methods section may cite."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Work:
    authors: str
    """Separated by semicolons, each as `Surname, Initials`."""
    year: int
    title: str
    journal: str
    volume: str
    pages: str

    @property
    def short(self) -> str:
        names = [author.split(",")[0].strip() for author in self.authors.split(";")]
        return f"{' & '.join(names) if len(names) < 3 else names[0] + ' et al.'}, {self.year}"

    def __str__(self) -> str:
        return (
            f"{self.authors.replace(';', ',')} ({self.year}). {self.title}. {self.journal}, {self.volume},"
            f" {self.pages}."
        )

    def bibtex(self, key: str) -> str:
        entries = {
            "author": self.authors.replace(";", " and"),
            "year": self.year,
            "title": f"{{{self.title}}}",
            "journal": self.journal.replace("&", r"\&"),
            "volume": self.volume,
            "pages": self.pages.replace("-", "--"),
        }
        return f"@article{{{key},\n" + "".join(f"  {name} = {{{value}}},\n" for name, value in entries.items()) + "}\n"


WORKS = {
    "benjamini1995": Work(
        "Benjamini, Y.; Hochberg, Y.",
        1995,
        "Controlling the false discovery rate: A practical and powerful approach to multiple testing",
        "Journal of the Royal Statistical Society B",
        "57",
        "289-300",
    ),
    "brunner1997": Work(
        "Brunner, E.; Dette, H.; Munk, A.",
        1997,
        "Box-type approximations in nonparametric factorial designs",
        "Journal of the American Statistical Association",
        "92",
        "1494-1502",
    ),
    "capretto2022": Work(
        "Capretto, T.; Piho, C.; Kumar, R.; Westfall, J.; Yarkoni, T.; Martin, O. A.",
        2022,
        "Bambi: A simple interface for fitting Bayesian linear models in Python",
        "Journal of Statistical Software",
        "103",
        "1-29",
    ),
    "hoffman2014": Work(
        "Hoffman, M. D.; Gelman, A.",
        2014,
        "The No-U-Turn sampler: Adaptively setting path lengths in Hamiltonian Monte Carlo",
        "Journal of Machine Learning Research",
        "15",
        "1593-1623",
    ),
    "holm1979": Work(
        "Holm, S.",
        1979,
        "A simple sequentially rejective multiple test procedure",
        "Scandinavian Journal of Statistics",
        "6",
        "65-70",
    ),
    "johansen1980": Work(
        "Johansen, S.",
        1980,
        "The Welch-James approximation to the distribution of the residual sum of squares in a weighted linear"
        " regression",
        "Biometrika",
        "67",
        "85-92",
    ),
    "johnson2005": Work(
        "Johnson, V. E.",
        2005,
        "Bayes factors based on test statistics",
        "Journal of the Royal Statistical Society B",
        "67",
        "689-701",
    ),
    "kattner2017": Work(
        "Kattner, F.; Cochrane, A.; Green, C. S.",
        2017,
        "Trial-dependent psychometric functions accounting for perceptual learning in 2-AFC discrimination tasks",
        "Journal of Vision",
        "17",
        "3",
    ),
    "lengyel2019": Work(
        "Lengyel, G.; Fiser, J.",
        2019,
        "The relationship between initial threshold, learning, and generalization in perceptual learning",
        "Journal of Vision",
        "19",
        "28",
    ),
    "levitt1971": Work(
        "Levitt, H.",
        1971,
        "Transformed up-down methods in psychoacoustics",
        "Journal of the Acoustical Society of America",
        "49",
        "467-477",
    ),
    "ly2016": Work(
        "Ly, A.; Verhagen, J.; Wagenmakers, E.-J.",
        2016,
        "Harold Jeffreys's default Bayes factor hypothesis tests: Explanation, extension, and application in"
        " psychology",
        "Journal of Mathematical Psychology",
        "72",
        "19-32",
    ),
    "molder2021": Work(
        "Mölder, F.; Jablonski, K. P.; Letcher, B.; others",
        2021,
        "Sustainable data analysis with Snakemake",
        "F1000Research",
        "10",
        "33",
    ),
    "morey2011": Work(
        "Morey, R. D.; Rouder, J. N.",
        2011,
        "Bayes factor approaches for testing interval null hypotheses",
        "Psychological Methods",
        "16",
        "406-419",
    ),
    "rigoux2014": Work(
        "Rigoux, L.; Stephan, K. E.; Friston, K. J.; Daunizeau, J.",
        2014,
        "Bayesian model selection for group studies - revisited",
        "NeuroImage",
        "84",
        "971-985",
    ),
    "rouder2009": Work(
        "Rouder, J. N.; Speckman, P. L.; Sun, D.; Morey, R. D.; Iverson, G.",
        2009,
        "Bayesian t tests for accepting and rejecting the null hypothesis",
        "Psychonomic Bulletin & Review",
        "16",
        "225-237",
    ),
    "rouder2012": Work(
        "Rouder, J. N.; Morey, R. D.; Speckman, P. L.; Province, J. M.",
        2012,
        "Default Bayes factors for ANOVA designs",
        "Journal of Mathematical Psychology",
        "56",
        "356-374",
    ),
    "steiger1980": Work(
        "Steiger, J. H.",
        1980,
        "Tests for comparing elements of a correlation matrix",
        "Psychological Bulletin",
        "87",
        "245-251",
    ),
    "vandenbergh2023": Work(
        "van den Bergh, D.; Wagenmakers, E.-J.; Aust, F.",
        2023,
        "Bayesian repeated-measures analysis of variance: An updated methodology implemented in JASP",
        "Advances in Methods and Practices in Psychological Science",
        "6",
        "25152459231168024",
    ),
    "vehtari2017": Work(
        "Vehtari, A.; Gelman, A.; Gabry, J.",
        2017,
        "Practical Bayesian model evaluation using leave-one-out cross-validation and WAIC",
        "Statistics and Computing",
        "27",
        "1413-1432",
    ),
    "welch1951": Work(
        "Welch, B. L.",
        1951,
        "On the comparison of several mean values: An alternative approach",
        "Biometrika",
        "38",
        "330-336",
    ),
}
