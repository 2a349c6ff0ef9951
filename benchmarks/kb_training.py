"""What `faqmatch train --kb` gains on a task of the suite. It trains on the knowledge base alone.

Usage: python -m benchmarks.kb_training DATA OUT [TASK [BASE]]. BASE is another checkpoint to tune as the encoder.
The models go into OUT, and what is there already is not made again.
"""

import json
import sys
from pathlib import Path
from unittest.mock import patch

from benchmarks.refit import fit, samples
from benchmarks.tasks import Task, suite
from faqmatch.evaluation.figures import Evaluation, evaluate
from faqmatch.kb_settings import ENGLISH_ENCODER, KbSettings
from faqmatch.matching import weights
from faqmatch.snapshot.snapshot import Models, Snapshot
from faqmatch.training.from_kb import train_on_kb
from faqmatch.training.kb_evaluation import change_in_top_1
from faqmatch.training.metrics import percent_table
from faqmatch.training.options import TrainingOptions
from faqmatch_index.hub import locate
from faqmatch_index.models import CrossEncoder, Encoder

COLUMNS = ("top_1", "coverage_at_90_precision", "precision", "coverage", "calibration_error")


def weights_without(family: str, data: Path, file: Path) -> dict[str, dict[str, float]]:
    """The shipped weights were fitted on the test queries, so these stand in for them."""
    if not file.exists():
        file.write_text(json.dumps(fit([one for one in samples(data) if one.family != family]).named()))
    return json.loads(file.read_text())


def trained(task: Task, options: TrainingOptions) -> Path:
    if not options.out.exists():
        print(train_on_kb(task.entries, [], options))
    return options.out


def evaluation(task: Task, models: Models) -> Evaluation:
    return evaluate(Snapshot.build(task.entries, KbSettings(), models, models.encoder.encode_many), task.queries)


def figures(scored: Evaluation) -> dict[str, float]:
    found = scored.figures()
    return {column: getattr(found, column) for column in COLUMNS}


def main(data: Path, out: Path, name: str = "banking77-10", base: str | None = None) -> None:
    (task,) = (task for task in suite(data) if task.name == name)
    out.mkdir(parents=True, exist_ok=True)
    fair = weights_without(task.family, data, out / f"weights-without-{task.family}.json")
    with patch.object(weights, "_shipped", lambda: {ENGLISH_ENCODER: fair}):
        usual = Encoder(locate(ENGLISH_ENCODER, "encoder"))
        if base:
            options = TrainingOptions(out / f"{name}-{Path(base).name}", "encoder", base)
            systems = {f"--encoder --base {base}": Models(Encoder(trained(task, options)))}
        else:
            reranker = CrossEncoder(trained(task, TrainingOptions(out / f"{name}-reranker")))
            tuned = Encoder(trained(task, TrainingOptions(out / f"{name}-encoder", "encoder")))
            systems = {"cross-encoder": Models(usual, reranker), "--encoder": Models(tuned)}
        untrained = evaluation(task, Models(usual))
        scored = {system: evaluation(task, models) for system, models in systems.items()}
    print(percent_table({system: figures(one) for system, one in ({"untrained": untrained} | scored).items()}))
    for system, one in scored.items():
        print(f"{system}: {change_in_top_1(untrained, one)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
