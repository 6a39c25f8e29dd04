"""A published work, as a methods section cites it."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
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
        if len(names) > 2:
            return f"{names[0]} et al., {self.year}"
        return f"{' & '.join(names)}, {self.year}"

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
