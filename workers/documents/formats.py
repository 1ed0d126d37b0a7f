"""Tells from a file's content which kind of document it is, without opening it as one."""

import mimetypes
import re
import zipfile
from pathlib import PurePath
from typing import BinaryIO

import filetype
import olefile

from archive.errors import BadInputError, TooLargeError, UnsupportedError
from workers.text.decoding import decode_text

HEAD_BYTES = 65_536
MAX_UNPACKED_BYTES = 2 * 10**9
MAX_TEXT_BYTES = 100 * 10**6
PICTURES = {"jpg", "png", "apng", "gif", "webp", "tif", "bmp", "heic", "avif", "jpx"}
MAIN_PARTS = {
    "word/document.xml": "docx",
    "ppt/presentation.xml": "pptx",
    "xl/workbook.xml": "xlsx",
}
ODT_TYPE = b"application/vnd.oasis.opendocument.text"
OLD_OFFICE = bytes.fromhex("d0cf11e0a1b11ae1")
ENCRYPTED = "This {} is encrypted. Save a copy without its password, and upload that."
TEXT_SIGNS = {
    "vtt": r"\AWEBVTT",
    "srt": r"\A\s*\d+\s+\d+:\d\d:\d\d[,.]\d+ *-->",
    "eml": r"(?im)\A(From .*\n)?(?=(.+\n)*?From:)(?=(.+\n)*?(Subject|Date|MIME-Version):)[\w-]+:",
    "html": r"(?is)\A\s*<(?=.{0,2000}?\b(html|head|body|meta|div|table|p|h1)[\s>])",
}
CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f\ufffd]")


def document_format(file: BinaryIO, filename: str) -> str | None:
    """None for anything else, which may be a recording."""
    head, size = file.read(HEAD_BYTES), file.seek(0, 2)
    kind = filetype.guess(head)
    if kind and kind.mime.startswith(("audio/", "video/")) and kind.extension not in PICTURES:
        return None
    if head.startswith(b"PK\3\4"):
        return _zipped_format(file)
    if b"%PDF-" in head[:1024]:
        return "pdf"
    if head.startswith(OLD_OFFICE):
        raise _old_office_refusal(file)
    found = "rtf" if head.startswith(b"{\\rtf") else _text_format(head, filename)
    if found and size > MAX_TEXT_BYTES:
        raise TooLargeError(f"The text is larger than the limit of {MAX_TEXT_BYTES // 10**6} MB.")
    return found or ("picture" if kind and kind.extension in PICTURES else None)


def _text_format(head: bytes, filename: str) -> str | None:
    text = decode_text(head).replace("\r\n", "\n")
    # Text under a recording's name is a playlist or a failed download, not what was meant.
    is_misnamed = (mimetypes.guess_type(filename)[0] or "").startswith(("audio/", "video/"))
    if len(CONTROLS.findall(text)) > 1 + len(text) // 200 or is_misnamed:
        return None
    by_name = "html" if PurePath(filename).suffix.lower() in (".html", ".htm") else "txt"
    return next((name for name, sign in TEXT_SIGNS.items() if re.match(sign, text)), by_name)


def _zipped_format(file: BinaryIO) -> str | None:
    try:
        with zipfile.ZipFile(file) as zipped:
            names = set(zipped.namelist())
            if sum(member.file_size for member in zipped.infolist()) > MAX_UNPACKED_BYTES:
                raise TooLargeError("The file unpacks to more than the limit of 2 GB.")
            if "mimetype" in names and zipped.open("mimetype").read(100).startswith(ODT_TYPE):
                manifest = zipped.open("META-INF/manifest.xml").read(HEAD_BYTES)
                if b"encryption-data" in manifest:
                    raise BadInputError(ENCRYPTED.format("ODT document"))
                return "odt"
    except (zipfile.BadZipFile, KeyError, RuntimeError) as error:
        raise BadInputError("This Office or ZIP file is damaged or cut off.") from error
    return next((name for part, name in MAIN_PARTS.items() if part in names), None)


def _old_office_refusal(file: BinaryIO) -> BadInputError:
    """A password turns a DOCX, XLSX or PPTX file into one of this older kind."""
    try:
        if olefile.OleFileIO(file).exists("EncryptedPackage"):
            return BadInputError(ENCRYPTED.format("Office document"))
    except OSError:
        return BadInputError("This Office file is damaged or cut off.")
    return UnsupportedError(
        "The older Office formats (DOC, XLS, PPT, MSG) are not supported. "
        "Save it as DOCX, XLSX, PPTX, EML or PDF."
    )
