"""The child process of `hub.locate`. It reports progress and errors to its parent as lines of JSON."""

import json
import logging
import signal
import sys
from pathlib import Path
from typing import cast

from faqmatch_index.conversion.convert import convert
from faqmatch_index.hub import storage_error
from faqmatch_index.model_folder import Kind, ModelError, record_digests, staged


def main(name: str, kind: str, destination: str) -> None:
    # Exiting through Python removes the half-written folder.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    # The hub's client logs each retry, and the final error says all that the user needs.
    logging.disable(logging.WARNING)
    try:
        with staged(Path(destination)) as folder:
            convert(name, cast(Kind, kind), folder, lambda done, total: _report(done=done, total=total))
            record_digests(folder)
    except ModelError as error:
        _report(cause=error.cause, remedy=error.remedy)
    except (KeyboardInterrupt, BrokenPipeError):
        sys.exit(1)
    except OSError as error:
        problem = storage_error(name, error)
        _report(cause=problem.cause, remedy=problem.remedy)


def _report(**message: object) -> None:
    sys.stdout.write(json.dumps(message) + "\n")
    sys.stdout.flush()


main(*sys.argv[1:])
