"""What `faqmatch train --kb` gains on a task of the suite. It trains on the knowledge base alone.

Usage: python -m benchmarks.kb_training DATA OUT [TASK [BASE]]. BASE is another checkpoint to tune as the encoder.
The models go into OUT, and what is there already is not made again. The shipped weights of the ranking were fitted on
the suite, which slightly favours the untrained row.
"""

import sys
from pathlib import Path

from faqmatch.entries import LabelledQuery
from faqmatch.evaluation.figures import Evaluation, evaluate
from faqmatch.kb_settings import KbSettings
from faqmatch.service.matcher import snapshot_of
from faqmatch.training.defaults.tasks import Task, listed
from faqmatch.training.from_kb import train_on_kb
from faqmatch.training.kb_evaluation import change_in_top_1
from faqmatch.training.metrics import percent_table
from faqmatch.training.options import TrainingOptions

COLUMNS = ("top_1", "coverage_at_90_precision", "precision", "coverage", "calibration_error")


def trained(task: Task, options: TrainingOptions) -> str:
    if not options.out.exists():
        print(train_on_kb(task.entries, [], options))
    return str(options.out)


def figures(scored: Evaluation) -> dict[str, float]:
    found = scored.figures()
    return {column: getattr(found, column) for column in COLUMNS}


def main(data: Path, out: Path, name: str = "banking77-10", base: str | None = None) -> None:
    (task,) = (task for task in listed(data, "suite") if task.name == name)
    out.mkdir(parents=True, exist_ok=True)
    encoder = trained(task, TrainingOptions(out / f"{name}-{Path(base or 'encoder').name}", "encoder", base))
    systems = {"untrained": KbSettings(), "--encoder": KbSettings(encoder=encoder)}
    if not base:
        systems["cross-encoder"] = KbSettings(cross_encoder=trained(task, TrainingOptions(out / f"{name}-reranker")))
    queries = [LabelledQuery(one.query, ids=one.ids) for one in task.queries]
    scored = {system: evaluate(snapshot_of(task.entries, own), queries) for system, own in systems.items()}
    print(percent_table({system: figures(one) for system, one in scored.items()}))
    untrained = scored.pop("untrained")
    for system, one in scored.items():
        print(f"{system}: {change_in_top_1(untrained, one)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
