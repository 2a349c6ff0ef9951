"""A LangChain retriever on faqmatch. It needs: pip install langchain-core httpx

It returns no document when no entry fits, so that a chain can say "I don't know".
"""

import httpx
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import SecretStr


class FaqRetriever(BaseRetriever):
    url: str = "http://127.0.0.1:8000"
    key: SecretStr | None = None
    kb: str = "default"

    def _get_relevant_documents(self, query: str) -> list[Document]:
        headers = {"Authorization": f"Bearer {self.key.get_secret_value()}"} if self.key else {}
        response = httpx.post(f"{self.url}/match", json={"query": query, "kb": self.kb}, headers=headers)
        result = response.raise_for_status().json()
        # A message that asks several questions has a part for each.
        matches = {one["match"]["id"]: one["match"] for one in [result, *result["parts"]] if one["match"]}
        return [
            Document(one["answer"], id=one["id"], metadata={name: one[name] for name in ("question", "confidence")})
            for one in matches.values()
        ]
