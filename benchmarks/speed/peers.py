"""The peers, each with its default settings. This file runs in their environment, which has no faqmatch."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TOP_K = 3

Rows = list[tuple[str, str]]  # a phrasing and the id of its entry
Ask = Callable[[str], tuple[str | None, float]]  # the best id, and its score


def rows_of(kb: Path) -> Rows:
    entries = json.loads(kb.read_bytes())["entries"]
    return [(question, entry["id"]) for entry in entries for question in entry["questions"]]


def sentence_transformers(rows: Rows) -> Ask:
    import faiss
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(MODEL, device="cpu")
    vectors = model.encode([question for question, _ in rows], normalize_embeddings=True)
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)

    def ask(query: str) -> tuple[str, float]:
        scores, found = index.search(model.encode([query], normalize_embeddings=True, show_progress_bar=False), TOP_K)
        return rows[found[0, 0]][1], float(scores[0, 0])

    return ask


def haystack(rows: Rows) -> Ask:
    from haystack import Document
    from haystack.components.retrievers import InMemoryEmbeddingRetriever
    from haystack.document_stores.in_memory import InMemoryDocumentStore
    from haystack_integrations.components.embedders.sentence_transformers import (
        SentenceTransformersDocumentEmbedder,
        SentenceTransformersTextEmbedder,
    )

    store = InMemoryDocumentStore()
    of_documents = SentenceTransformersDocumentEmbedder(model=MODEL, progress_bar=False)
    of_queries = SentenceTransformersTextEmbedder(model=MODEL, progress_bar=False)
    of_documents.warm_up()
    of_queries.warm_up()
    store.write_documents(of_documents.run([Document(content=q, meta={"id": i}) for q, i in rows])["documents"])
    retriever = InMemoryEmbeddingRetriever(store, top_k=TOP_K)

    def ask(query: str) -> tuple[str, float]:
        best = retriever.run(of_queries.run(query)["embedding"])["documents"][0]
        return best.meta["id"], best.score

    return ask


def txtai(rows: Rows, **settings: str) -> Ask:
    from txtai import Embeddings

    embeddings = Embeddings({"path": MODEL, "gpu": False, **settings})
    embeddings.index([question for question, _ in rows])

    def ask(query: str) -> tuple[str, float]:
        row, score = embeddings.search(query, TOP_K)[0]
        return rows[row][1], score

    return ask


def txtai_int8(rows: Rows) -> Ask:
    """This runs the model file that faqmatch runs, named in $INT8_MODEL, and on one thread like all the others."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with patch.object(onnxruntime, "SessionOptions", lambda: options):
        return txtai(rows, path=os.environ["INT8_MODEL"], tokenizer=MODEL)


def semantic_router(rows: Rows) -> Ask:
    from semantic_router import IndexedRouter, Route
    from semantic_router.encoders import HuggingFaceEncoder

    utterances: dict[str, list[str]] = {}
    for question, entry_id in rows:
        utterances.setdefault(entry_id, []).append(question)
    routes = [Route(name=name, utterances=own) for name, own in utterances.items()]
    router = IndexedRouter(HuggingFaceEncoder(name=MODEL), routes, confidence_threshold=0)

    def ask(query: str) -> tuple[str | None, float]:
        choice = router(query)
        return choice.name, float(choice.confidence or 0)

    return ask


PEERS = {
    "sentence-transformers + FAISS": sentence_transformers,
    "Haystack": haystack,
    "txtai": txtai,
    "semantic-router": semantic_router,
}
INT8_PEER = "txtai, on the int8 model"
ALL_PEERS = PEERS | {INT8_PEER: txtai_int8}


def app() -> Any:
    """The peer named in $PEER on the KB in $KB, as a uvicorn factory."""
    from fastapi import FastAPI
    from pydantic import BaseModel

    class Request(BaseModel):
        query: str

    class Response(BaseModel):
        id: str | None
        score: float

    api, ask = FastAPI(), ALL_PEERS[os.environ["PEER"]](rows_of(Path(os.environ["KB"])))

    # It runs on the event loop, which is faster than a thread pool when there is a process for each core.
    @api.post("/match")
    async def match(request: Request) -> Response:
        entry_id, score = ask(request.query)
        return Response(id=entry_id, score=score)

    return api
