"""The options of a training run, and their defaults."""

from dataclasses import dataclass, field
from pathlib import Path

import torch

from faqmatch.kb_settings import KbSettings
from faqmatch.training.loop import Schedule, best_device
from faqmatch.training.networks import Network, load_network
from faqmatch_index.hub import parts_of
from faqmatch_index.model_folder import Kind

ENGLISH_CROSS_ENCODER_BASE = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_CROSS_ENCODER_BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# The best rate falls as models grow: 1e-4 for MiniLM-L6, and BERT's usual 2.5e-5 for bert-base.
_RATE_TIMES_SIZE = 1e-4 * 384 * 6


@dataclass(frozen=True)
class TrainingOptions:
    """`settings` are those of the knowledge base that the model is for."""

    out: Path
    kind: Kind = "cross-encoder"
    base: str | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    seed: int = 0
    settings: KbSettings = field(default_factory=KbSettings)

    @property
    def name(self) -> str:
        """The new model's name. It has no slash, so it is never mistaken for a published model with fitted weights."""
        return self.out.resolve().name

    def network(self) -> Network:
        if self.kind == "encoder":
            # Of several joined encoders only the first is tuned, and it then stands in for them all.
            default = parts_of(self.settings.encoder_name)[0]
        else:
            is_english = self.settings.language == "en"
            default = ENGLISH_CROSS_ENCODER_BASE if is_english else MULTILINGUAL_CROSS_ENCODER_BASE
        torch.manual_seed(self.seed)  # A new classifier starts from random weights.
        network = load_network(self.base or default, self.kind)
        # Training compares questions with questions, so the tuned model uses one prompt on both sides.
        network.document_prompt = network.query_prompt
        return network.to(best_device())

    def schedule(self, network: Network, default_epochs: int) -> Schedule:
        config = network.transformer.config
        rate = self.learning_rate or min(_RATE_TIMES_SIZE / (config.hidden_size * config.num_hidden_layers), 1e-3)
        return Schedule(self.epochs or default_epochs, rate, seed=self.seed)
