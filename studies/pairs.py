"""Table 1 of Prashanth (2019) on qqp and mqp: `faqmatch train` with its defaults, then `faqmatch compare`.

Usage: python -m studies.pairs DATA OUT [SET ...]. The models and ROC plots go into OUT, and a model that is
there already is not trained again.
"""

import sys
from collections.abc import Mapping
from pathlib import Path

from faqmatch.formats import Pair, read_pairs
from faqmatch.kb_settings import KbSettings
from faqmatch.training.compare import ComparisonOptions, compare
from faqmatch.training.from_pairs import train_on_pairs
from faqmatch.training.options import TrainingOptions

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def training_and_test(data: Path, name: str) -> tuple[list[Pair], list[Pair]]:
    training, test = (data / "pairs" / name / file for file in ("train.tsv", "test.tsv"))
    return read_pairs(training.read_bytes(), training.name), read_pairs(test.read_bytes(), test.name)


def print_table(title: str, rows: Mapping[str, Mapping[str, float]]) -> None:
    columns = list(next(iter(rows.values())))
    print(f"\n| {title} | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(f'{100 * figure:.1f}' for figure in row.values())} |")


def main(data: Path, out: Path, names: list[str]) -> None:
    for name in names:
        training, test = training_and_test(data, name)
        if not (out / name).exists():
            print(train_on_pairs(training, TrainingOptions(out / name)))
        comparison = compare(
            test,
            ComparisonOptions(
                KbSettings(encoder=MINILM, cross_encoder=str(out / name)), distiluse=True, training=training
            ),
        )
        (out / f"roc-{name}.svg").write_text(comparison.roc_svg(), encoding="utf-8")
        print_table(name, comparison.figures())
        print(*comparison.warnings, sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:] or ["mqp", "qqp"])
