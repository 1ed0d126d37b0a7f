"""Each format's reader."""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import BinaryIO, NamedTuple

from archive.errors import BadInputError, TooLargeError
from workers.documents.page import Page


class Reader(NamedTuple):
    """`function` is a name, so that only the one library that is needed is imported."""

    function: str
    library: str


READERS = {
    "pdf": Reader("pdf:read_pdf", "PDFium"),
    "docx": Reader("office:read_docx", "python-docx"),
    "pptx": Reader("office:read_pptx", "python-pptx"),
    "xlsx": Reader("office:read_xlsx", "calamine"),
    "odt": Reader("office:read_odt", "odfdo"),
    "rtf": Reader("plain:read_rtf", "striprtf"),
    "html": Reader("plain:read_html", "selectolax"),
    "txt": Reader("plain:read_txt", "chardet"),
    "srt": Reader("plain:read_subtitles", "pysubs2"),
    "vtt": Reader("plain:read_subtitles", "pysubs2"),
    "eml": Reader("mail:read_eml", "email"),
    "picture": Reader("pictures:read_picture", "Pillow"),
}


def read_pages(name: str, file: BinaryIO) -> Iterator[Page]:
    read = resolve_name(f"workers.documents.{READERS[name].function}")
    file.seek(0)
    try:
        yield from read(file)
    except BadInputError:
        raise
    except MemoryError:
        raise TooLargeError("Reading it needs more than the limit of 4 GB of memory.") from None
    except Exception as error:  # each library has its own kinds
        what = "picture" if name == "picture" else f"{name.upper()} file"
        reason = str(error).partition(" <_io")[0][:200] or type(error).__name__
        raise BadInputError(f"This {what} is damaged or cut off ({reason}).") from error
