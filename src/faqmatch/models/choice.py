"""Which models a knowledge base may be given, and by whom."""

from faqmatch.errors import ForbiddenError, InvalidInputError
from faqmatch.kb_settings import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, SMALL_ENCODER, KbSettings
from faqmatch.models.llm import NO_LLM, LlmSettings

PUSHED = "sha256:"

_DEFAULTS = {ENGLISH_ENCODER, MULTILINGUAL_ENCODER, SMALL_ENCODER}


def check_choice(old: KbSettings, new: KbSettings, *, any_model: bool) -> None:
    """Refuse a change of settings before any model is opened.

    Without `any_model`, a new name must be that of a default or a pushed model. Any other could be a path on the
    server, or make each replica start a download. The refusal is the same whether or not such a model exists.
    """
    for name in {new.encoder, new.cross_encoder} - {old.encoder, old.cross_encoder} - _DEFAULTS:
        if name and not (any_model or name.startswith(PUSHED)):
            raise ForbiddenError(
                f"This key may choose only a default model or a pushed one, and {name!r} is neither.",
                "Make this change with an admin key for the whole service.",
            )
    if new.verifier == "llm" and old.verifier != "llm" and LlmSettings.from_environment() is None:
        raise InvalidInputError(*NO_LLM, code="llm_not_configured")
