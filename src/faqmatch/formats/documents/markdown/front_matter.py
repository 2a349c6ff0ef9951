"""The fields at the top of a page of Hugo, Jekyll or Docusaurus, and the template tags in its text."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from faqmatch.errors import InvalidInputError, TooLargeError
from faqmatch.formats.audience import audience_fields
from faqmatch.formats.detection import FRONT_MATTER
from faqmatch.formats.documents.markdown.articles import article_text
from faqmatch.formats.documents.markdown.marks import CODE
from faqmatch.formats.documents.objects import question_lists
from faqmatch.formats.documents.yaml_text import parse_yaml
from faqmatch.formats.records import Fields, Parsed, ReadOptions, Record, web_address
from faqmatch.formats.values import as_list, get, text_of, texts

_TEMPLATE_TAG = re.compile(
    rf"""{CODE.pattern}|\{{%-?\s*comment\s*-?%\}}(?s:.*?)(?:\{{%-?\s*endcomment\s*-?%\}}|\Z)|\{{/\*(?s:.{{0,2000}}?)\*/\}}
    |(?P<tag>\{{%[^{{}}]*%\}}|\{{\{{[<%][^{{}}]*[>%]\}}\}}|\{{\{{-?\s*(?:site|page)\.[^{{}}]*\}}\}})
    |\{{:[^{{}}\n]*\}}|[ ]\{{\#[\w-]+\}}$  # the attributes of a block or a heading
    |^:{{3,}}[\w-]*[ ]?|^import\ .*["'];?$  # an admonition's fence, and an import of MDX""",
    re.MULTILINE | re.VERBOSE,
)


@dataclass(frozen=True)
class FrontMatter:
    fields: dict[str, Any]

    @property
    def title(self) -> str:
        return " ".join(text_of(get(self.fields, "title") or get(self.fields, "question")).split())

    @property
    def url(self) -> str | None:
        return web_address(text_of(get(self.fields, "url", "canonicalurl", "permalink")))

    def applied_to(self, parsed: list[Parsed], options: ReadOptions) -> list[Parsed]:
        """What the fields say of the page holds for each of its entries."""
        audience = audience_fields(self.fields.items())
        for record in (item for item in parsed if isinstance(item, Record)):
            record.audience, record.url = [*record.audience, *audience], record.url or self.url or options.url
        return [*parsed, Fields(["enabled"])] if self.fields else parsed

    def metadata(self) -> dict[str, list[str]]:
        """The fields that can serve as filters, such as a category or tags."""
        values = {key.strip().lower(): as_list(value) for key, value in self.fields.items()}
        if "publishdate" in values:  # Hugo holds a page back until then.
            values.setdefault("valid_from", values.pop("publishdate"))
        flat = {key: texts(items) for key, items in values.items() if not any(isinstance(one, dict) for one in items)}
        return {key: items for key, items in flat.items() if items and key not in ("", "title", "question")}

    def questions(self, options: ReadOptions) -> Iterator[Record]:
        """Some pages keep their questions in the front matter, for a template to lay out."""
        for record in question_lists(self.fields, options):
            # Such an id names an element of the page, and other pages use it too.
            record.id, record.answer = "", article_text(self.rendered(record.answer), options.url)
            yield record

    def rendered(self, text: str) -> str:
        """The text without template tags. One that names a field of the page is replaced by that field."""
        return re.sub(r"\n{3,}", "\n\n", _TEMPLATE_TAG.sub(self._shown, text)).strip() if self.fields else text

    def _shown(self, found: re.Match[str]) -> str:
        tag = found["tag"] or ""
        if link := re.search(r"""\b(?:ref|relref|link)\s+["']?([^"'\s]+)""", tag):
            return link[1]
        values = [self.fields.get(name) for name in re.findall(r"\bpage\.(\w+)", tag)]
        shown = [
            "\n" + "".join(f"\n- {text}" for text in texts(value)) + "\n" if isinstance(value, list) else text_of(value)
            for value in values
        ]
        return found["code"] or "".join(shown)


def split_front_matter(text: str, options: ReadOptions) -> tuple[FrontMatter, str]:
    """Every line of the text keeps its number, for the warnings."""
    text = re.sub(r"\r\n?", "\n", text)
    if not (found := FRONT_MATTER.match(text)):
        return FrontMatter({}), text
    fields: object
    source = found[2].replace("\xa0", " ")  # Text that was copied from a web page has no-break spaces.
    try:
        fields = tomllib.loads(source) if found[1] == "+++" else parse_yaml(source, options)[0]
    except TooLargeError:
        raise
    except (InvalidInputError, tomllib.TOMLDecodeError):
        # A colon in an unquoted title is common, and must not get a draft served.
        fields = dict(re.findall(r"""^(\w+) *[:=] *["']?(.*?)["']?$""", source, re.MULTILINE))
    return FrontMatter(fields if isinstance(fields, dict) else {}), "\n" * found[0].count("\n") + text[found.end() :]
