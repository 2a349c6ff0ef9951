"""What a source hands to the readers, and which names of files they know."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

Kind = Literal["table", "json", "yaml", "markdown", "text", "html", "rst", "qna", "xlsx", "docx", "pdf", "zip"]

_EXTENSIONS: dict[Kind, str] = {
    "table": ".csv .tsv .tab .psv",
    "json": ".json .jsonl .ndjson .jsonld",
    "yaml": ".yaml .yml",
    "markdown": ".md .markdown .mdx",
    "html": ".html .htm .xhtml",
    "rst": ".rst",
    "qna": ".qna .lu",
    "xlsx": ".xlsx .xlsm",
    "docx": ".docx",
    "pdf": ".pdf",
    "zip": ".zip",
}


@dataclass(frozen=True, slots=True)
class Document:
    """One file, page or article of a source."""

    id: str  # The source knows it by this: a path, an address or an article's number.
    name: str  # Its extension tells the format, and warnings name the document by it.
    data: bytes = field(repr=False)
    version: str = ""  # Only the source that set it can read it. With it, an unchanged document is not fetched again.
    url: str | None = None  # Customers can read it there.
    public: bool = True  # The entries of a draft or of a restricted document are switched off.


def kind_by_name(name: str) -> Kind | None:
    extension = PurePosixPath(name).suffix.lower()
    return next((kind for kind, extensions in _EXTENSIONS.items() if extension in extensions.split()), None)


def is_left_behind(name: str) -> bool:
    """Whether a file or a folder is one that operating systems, editors and package managers make."""
    return name != ".." and (name.startswith(("__", "~$", ".")) or name == "node_modules")
