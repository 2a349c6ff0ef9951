"""Whole files in and out."""

from functools import partial
from typing import Annotated

from fastapi import Depends, Query, Request, Response, UploadFile

from faqmatch.entries import Language
from faqmatch.errors import InvalidInputError
from faqmatch.formats import ExportFormat, write_file
from faqmatch.kb.history import LISTED
from faqmatch.kb.knowledge_bases import Watcher
from faqmatch.results import KB_PATTERN
from faqmatch.service.jobs import Job
from faqmatch.store.origins import DEFAULT_SOURCE
from faqmatch.sync.importing import ImportReport
from faqmatch.sync.pairing import MatchBy
from faqmatch.sync.planning import Mode, Options
from faqmatch.sync.uploads import import_file
from faqmatch_api.columns import column_mapping
from faqmatch_api.http.parameters import LARGEST_NUMBER, Caller, HexId, Kb, Offset, TheService, WhileCallerWaits
from faqmatch_api.http.policy import ADMIN, ADMIN_EXPORT, ADMIN_UPLOAD, declare, keyed_router

router = keyed_router("files", ADMIN, prefix="/kbs/{kb}")

_MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "json": "application/json",
}


async def _refuse_options_in_form(request: Request) -> None:
    """An option in the form would be ignored, so that `dry_run` there would import the file for real."""
    form = await request.form()
    for option in request.scope["route"].dependant.query_params:
        if option.name in form and option.name not in request.query_params:
            cause = f"The option {option.name} was sent as a form field, so nothing was imported."
            raise InvalidInputError(cause, f"Put it in the URL, as `?{option.name}=...`.")


@router.post(
    "/import",
    response_model=ImportReport,
    responses={202: {"model": Job, "description": "Started"}},
    dependencies=[Depends(_refuse_options_in_form)],
)
@declare(ADMIN_UPLOAD)
def import_into(
    kb: Kb,
    file: UploadFile,
    service: TheService,
    caller: Caller,
    check_caller: WhileCallerWaits,
    source: Annotated[
        str, Query(pattern=KB_PATTERN, description="The source that owns the file's entries. No other's are changed.")
    ] = DEFAULT_SOURCE,
    mode: Annotated[
        Mode, Query(description="`replace` also removes the source's entries that the file lacks.")
    ] = "merge",
    dry_run: Annotated[bool, Query(description="Change nothing, and add the answers that would change.")] = False,
    column: Annotated[list[str] | None, Query(description="Map a column, as `question=Frage` or `answer=2`.")] = None,
    base_revision: Annotated[
        int | None, Query(ge=0, le=LARGEST_NUMBER, description="Refuse with 409 unless this is the latest revision.")
    ] = None,
    background: Annotated[bool, Query(description="Answer 202 at once, with a job to follow.")] = False,
    job: Annotated[
        str | None, Query(pattern="^[0-9a-f]{32}$", description="An id for the job. Sending it again starts no other.")
    ] = None,
    strict: Annotated[bool, Query(description="Refuse columns that are a guess, and ids that clash.")] = False,
    language: Annotated[
        Language | None, Query(description="The file's ISO 639 code. In another than the KB's, it holds translations.")
    ] = None,
    match_by: Annotated[
        MatchBy | None, Query(description="Pair rows with entries by `id` alone, or by `question` and never by id.")
    ] = None,
    keep_edits: Annotated[
        bool | None,
        Query(description="Always keep edits, or never. By default, unless the file changes the same value."),
    ] = None,
    offset: Offset = 0,
    limit: Annotated[
        int, Query(ge=1, le=LARGEST_NUMBER, description="How many differences and pairs to list.")
    ] = LISTED,
) -> ImportReport | Response:
    """Import a file of any supported format, whole or not at all. It creates the knowledge base if need be."""
    options = Options(
        kb,
        file.filename or "",
        caller.name,
        source=source,
        mode=mode,
        base_revision=base_revision,
        dry_run=dry_run,
        strict=strict,
        language=language,
        match_by=match_by,
        keep_edits=keep_edits,
        any_model=caller.is_full_admin,
    )
    data, columns = file.file.read(), column_mapping(column or [])
    work = partial(import_file, service.kbs, data, columns, options, service.limits, offset=offset, limit=limit)
    if not background:
        return work(Watcher(check_caller, check_caller))
    started = service.jobs.start(kb, caller.key_id, work, job)
    return Response(started.model_dump_json(), 202, {"Location": f"/kbs/{kb}/jobs/{started.id}"}, "application/json")


@router.get("/jobs/{id}")
def read_job(kb: Kb, id: HexId, service: TheService) -> Job:
    """Follow an import or a sync that runs in the background, on any replica."""
    return service.jobs.read(kb, id)


@router.delete("/jobs/{id}", status_code=202)
def cancel_job(kb: Kb, id: HexId, service: TheService) -> Job:
    """Stop a job, on any replica. It fails with the code `cancelled`, unless it had ended already."""
    return service.jobs.cancel(kb, id)


@router.get(
    "/export", response_class=Response, responses={200: {"content": {one: {} for one in _MEDIA_TYPES.values()}}}
)
@declare(ADMIN_EXPORT)
def export(
    kb: Kb,
    service: TheService,
    format: ExportFormat = "json",
    learned: Annotated[bool, Query(description="Also write the questions and counter-examples of customers.")] = False,
) -> Response:
    """Write the entries as a file that an import reads back. Only JSON has the settings, and CSV lacks the synonyms.

    The header `X-Learned-Left-Out` counts the customers' texts that were left out.
    """
    live = service.kbs.latest(kb)
    entries = [live.entries[one] for one in live.sorted_ids]
    left_out = 0 if learned else sum(len(one.learned) + len(one.learned_counter_examples) for one in entries)
    written = [entry.without_learned() for entry in entries] if left_out else entries
    headers = {
        "Content-Disposition": f'attachment; filename="{kb}.{format}"',
        "X-Content-Type-Options": "nosniff",
        "X-Learned-Left-Out": str(left_out),
    }
    data = write_file(written, format, live.head.settings.synonyms, live.head.settings)
    return Response(data, headers=headers, media_type=_MEDIA_TYPES[format])
