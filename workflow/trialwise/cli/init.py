"""Make a study folder."""

from pathlib import Path

from trialwise.errors import InputError, listing
from trialwise.simulation.example import example_files

TEMPLATE = Path(__file__).parent / "study"


def study_files() -> dict[str, str]:
    paths = [TEMPLATE / "Snakefile", *TEMPLATE.rglob("*.yaml")]
    return {path.relative_to(TEMPLATE).as_posix(): path.read_text(encoding="utf-8") for path in paths} | example_files()


def init(folder: Path) -> None:
    files = study_files()
    if taken := [name for name in files if (folder / name).exists()]:
        raise InputError(
            f"{folder} already holds {listing(taken, most=3)}, so nothing was written. Choose another folder."
        )
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8", newline="\n")
    print(f"Made {folder}, with a simulated study. In that folder:")
    print("  snakemake --cores 8           builds results/index.html")
    print("  trialwise add NAME FILES...   drafts a dataset file for your own data")
