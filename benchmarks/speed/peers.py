"""The peers, each with its default settings. This file runs in their environment, which has no faqmatch."""

import json
import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
TOP_K = 3
RERANKED = 10


class Row(NamedTuple):
    """One phrasing. `text` is what a peer indexes, and `whole` is the phrasing with its answer."""

    text: str
    id: str
    whole: str


Rows = list[Row]
Ask = Callable[[str], tuple[str | None, float]]  # the best id, and its score


def rows_of(kb: Path, with_answers: bool = False) -> Rows:
    entries = json.loads(kb.read_bytes())["entries"]
    rows = [Row(text, entry["id"], f"{text} {entry['answer']}") for entry in entries for text in entry["questions"]]
    return [row._replace(text=row.whole) for row in rows] if with_answers else rows


def _searcher(rows: Rows) -> Callable[[str, int], list[tuple[Row, float]]]:
    import faiss
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(MODEL, device="cpu")
    vectors = model.encode([row.text for row in rows], normalize_embeddings=True)
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)

    def search(query: str, count: int) -> list[tuple[Row, float]]:
        scores, found = index.search(model.encode([query], normalize_embeddings=True, show_progress_bar=False), count)
        return [(rows[row], float(score)) for row, score in zip(found[0], scores[0], strict=True) if row >= 0]

    return search


def sentence_transformers(rows: Rows) -> Ask:
    search = _searcher(rows)

    def ask(query: str) -> tuple[str, float]:
        row, score = search(query, TOP_K)[0]
        return row.id, score

    return ask


def reranking(rows: Rows) -> Ask:
    """The cross-encoder reads the query beside each of the nearest entries, as its closest phrasing and its answer."""
    from sentence_transformers import CrossEncoder

    search, reranker = _searcher(rows), CrossEncoder(RERANKER, device="cpu")
    enough = RERANKED * max(Counter(row.id for row in rows).values())

    def ask(query: str) -> tuple[str, float]:
        texts: dict[str, str] = {}
        for row, _ in search(query, enough):
            texts.setdefault(row.id, row.whole)
        best = reranker.rank(query, list(texts.values())[:RERANKED], show_progress_bar=False)[0]
        return list(texts)[best["corpus_id"]], float(best["score"])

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
    documents = [Document(content=row.text, meta={"id": row.id}) for row in rows]
    store.write_documents(of_documents.run(documents)["documents"])
    retriever = InMemoryEmbeddingRetriever(store, top_k=TOP_K)

    def ask(query: str) -> tuple[str, float]:
        best = retriever.run(of_queries.run(query)["embedding"])["documents"][0]
        return best.meta["id"], best.score

    return ask


def txtai(rows: Rows, **settings: object) -> Ask:
    from txtai import Embeddings

    embeddings = Embeddings({"path": MODEL, "gpu": False, **settings})
    embeddings.index([row.text for row in rows])

    def ask(query: str) -> tuple[str, float]:
        row, score = embeddings.search(query, TOP_K)[0]
        return rows[row].id, score

    return ask


def txtai_int8(rows: Rows) -> Ask:
    """This runs the model file that faqmatch runs, named in $INT8_MODEL, and on one thread like all the others."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with patch.object(onnxruntime, "SessionOptions", lambda: options):
        return txtai(rows, path=os.environ["INT8_MODEL"], tokenizer=MODEL, encodebatch=1)


def semantic_router(rows: Rows) -> Ask:
    from semantic_router import IndexedRouter, Route
    from semantic_router.encoders import HuggingFaceEncoder

    utterances: dict[str, list[str]] = {}
    for row in rows:
        utterances.setdefault(row.id, []).append(row.text)
    routes = [Route(name=name, utterances=own) for name, own in utterances.items()]
    router = IndexedRouter(HuggingFaceEncoder(name=MODEL), routes, confidence_threshold=0)

    def ask(query: str) -> tuple[str | None, float]:
        choice = router(query)
        return choice.name, float(choice.confidence or 0)

    return ask


PLAIN_PEER, RERANKING_PEER = "sentence-transformers + FAISS", "sentence-transformers, reranked"
TXTAI, INT8_PEER = "txtai", "txtai, on the int8 model"
PEERS = {
    PLAIN_PEER: sentence_transformers,
    "Haystack": haystack,
    TXTAI: txtai,
    "semantic-router": semantic_router,
    RERANKING_PEER: reranking,
}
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
