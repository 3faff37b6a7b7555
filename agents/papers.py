"""The text of the papers that the domain scientist draws on."""

import logging
import re
import unicodedata
from pathlib import Path

from phytoflow.store.errors import InputError

SUFFIXES = (".pdf", ".md", ".markdown", ".txt")
MIN_CHARACTERS = 100
MAX_PAGES = 200


def _text(path: Path) -> str:
    if path.suffix.lower() != ".pdf":
        return path.read_text(encoding="utf-8-sig")
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    return "\n".join(page.extract_text() for page in PdfReader(path).pages[:MAX_PAGES])


def read_paper(path: Path) -> str:
    from pypdf.errors import PyPdfError

    try:
        text = _text(path)
    except (OSError, ValueError, PyPdfError) as error:
        raise InputError(
            path, f"it cannot be read ({error})", "Remove it, or save it as UTF-8 text"
        ) from error
    if len(text.strip()) < MIN_CHARACTERS:
        raise InputError(
            path, "it has next to no text, as a scan has none", "Remove it, or run OCR on it"
        )
    references = re.compile(r"(?im)^\W*(?:references|literature cited|bibliography)\W*$")
    # A table of contents has that heading too, but early.
    if found := references.search(text, len(text) // 3):
        text = text[: found.start()]
    # PDFs set "fi" as one letter.
    return unicodedata.normalize("NFKC", text).encode(errors="replace").decode()


def find_papers(source: Path) -> dict[str, Path]:
    """By the name that critiques cite them by."""
    files = [source] if source.is_file() else sorted(source.rglob("*"))
    folder = source.parent if source.is_file() else source
    found = {
        path.relative_to(folder).as_posix(): path
        for path in files
        if path.suffix.lower() in SUFFIXES and path.is_file() and not path.name.startswith(".")
    }
    if not found:
        raise InputError(source, "there is no PDF, Markdown or text file here", "Check --papers")
    return found
