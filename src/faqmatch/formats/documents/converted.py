"""Word and reStructuredText. A library turns each into HTML, and the Markdown of that is read like any other."""

import io
import re
import zipfile

from faqmatch.errors import FaqmatchError
from faqmatch.formats.documents.html_text import html_to_markdown
from faqmatch.formats.documents.markdown import read_converted
from faqmatch.formats.problems import damaged
from faqmatch.formats.records import Parsed, ReadOptions
from faqmatch.formats.unpacking import check_markup, opened_zip

# Sphinx adds roles, such as :ref:`text <target>`, and directives that docutils would drop with their text.
_SPHINX_ROLE = re.compile(r"(?<!\w):(?!code:|literal:|math:)[a-z][\w:-]{0,30}:`[~!]?([^`<]+?)\s*(?:<[^`<>]*>)?`")
_SPHINX_REFERENCE = re.compile(r"(?<![`\w])`(\w[^`<]{0,200}?) <[\w/-]+>`(?![_`])")
_SPHINX_DIRECTIVE = re.compile(r"^( *\.\. )(?:seealso|deprecated|version(?:added|changed)|tabs?|dropdown)::", re.M)
_UNSEEN_RUN = re.compile(rb'<w:rPr>(?=\s*(?:<(?!/?w:rPr)[^<]*)*?<w:(?:vanish|dstrike)(?: w:val="(?:1|true|on)")? ?/>)')
_RST_SETTINGS = {
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "_disable_config": True,
    "report_level": 5,
    "halt_level": 5,
    "doctitle_xform": False,
    "initial_header_level": 1,
    "strip_comments": True,
    "syntax_highlight": "none",
    "embed_stylesheet": False,
    "toc_backlinks": False,
    "strip_elements_with_classes": ["contents"],
}


def read_word(data: bytes, options: ReadOptions) -> list[Parsed]:
    import mammoth

    with opened_zip(data, options.limits) as archive:
        check_markup(archive, options.limits)
        document = _with_hidden_text_struck_out(archive)
        try:
            pictures = mammoth.images.img_element(lambda _: {"src": "data:,"})
            html = mammoth.convert_to_html(document, convert_image=pictures, style_map="strike => !").value
        except (FaqmatchError, MemoryError, RecursionError):
            raise
        except Exception as error:  # mammoth has no error type of its own for a damaged part.
            raise damaged(f"The Word document is damaged ({type(error).__name__}).") from error
    return read_converted(html_to_markdown(html), options)


def _with_hidden_text_struck_out(archive: zipfile.ZipFile) -> io.BytesIO:
    """mammoth can leave out text with a single line through it, but knows neither hidden text nor a double line."""
    with zipfile.ZipFile(document := io.BytesIO(), "w") as copy:
        for name in {name for name in archive.namelist() if name.endswith((".xml", ".rels"))}:
            copy.writestr(name, _UNSEEN_RUN.sub(b"<w:rPr><w:strike/>", archive.read(name)))
    return document


def read_rst(text: str, options: ReadOptions) -> list[Parsed]:
    from docutils.core import publish_parts

    text = _SPHINX_DIRECTIVE.sub(r"\1compound::", _SPHINX_REFERENCE.sub(r"\1", _SPHINX_ROLE.sub(r"\1", text)))
    html = publish_parts(text, writer="html4css1", settings_overrides=_RST_SETTINGS)["html_body"]
    return read_converted(html_to_markdown(html, options.url), options)
