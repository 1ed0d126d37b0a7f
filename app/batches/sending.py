"""A request that brings a batch's files."""

import hashlib
import secrets
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from app.context import RequestKey
from archive.details import YES, Details
from archive.errors import BadInputError
from workers.batches.unpacking import Part, parts_of

MAX_FILES = 10_000
_FILE = {"type": "string", "format": "binary"}
_FILES = {
    "file": {"type": "array", "items": _FILE, "description": "Any may be a ZIP or an .info.json"},
    "more": {"type": "boolean", "description": "True while later requests are to add files"},
}
_SHARED = (
    "name",
    "source",
    "language",
    "keywords",
    "recorded",
    "readers",
    "profile",
    "two_passes",
    "glossary",
)


def _described(fields: dict[str, Any]) -> dict[str, Any]:
    content = {"multipart/form-data": {"schema": {"type": "object", "properties": fields}}}
    return {"requestBody": {"required": True, "content": content}}


LATER_REQUEST = _described(_FILES)
FIRST_REQUEST = _described(
    _FILES
    | {"manifest": _FILE | {"description": "CSV, XLSX or JSON, with a `file` column"}}
    | {name: {"type": "string"} for name in _SHARED}
)


class ManyFiles(MultiPartParser):
    # At the default of 1 MB each, a request's files could fill the memory.
    spool_max_size = 2**14


@dataclass(frozen=True)
class Sending:
    form: FormData
    key: str

    def texts(self, name: str) -> list[str]:
        return [value for value in self.form.getlist(name) if isinstance(value, str)]

    def text(self, name: str) -> str:
        return next(iter(self.texts(name)), "")

    def files(self, name: str) -> list[UploadFile]:
        """A browser sends a nameless, empty file for an input that was left alone."""
        given = self.form.getlist(name)
        if any(isinstance(each, str) and each for each in given):
            raise BadInputError(f"'{name}' has to be sent as a file, with a file name.")
        return [
            each for each in given if isinstance(each, UploadFile) and (each.filename or each.size)
        ]

    @property
    def has_more(self) -> bool:
        return self.text("more").lower() in YES

    def shared(self) -> Details:
        return Details.from_text(
            source=self.text("source"),
            language=self.text("language"),
            keywords=self.texts("keywords"),
            recorded=self.text("recorded"),
            readers=self.texts("readers"),
            profile=self.text("profile"),
            two_passes=self.text("two_passes"),
            glossary=self.texts("glossary"),
        )

    def parts(self, max_bytes: int) -> list[Part]:
        sent = self.files("file")
        return [
            part for each in sent for part in parts_of(each.filename or "", each.file, max_bytes)
        ]

    def fingerprint(self) -> str:
        """The same only for the same key, fields and bytes."""
        digest = hashlib.sha256(self.key.encode())
        for name, value in self.form.multi_items():
            if isinstance(value, UploadFile):
                digest.update(hashlib.file_digest(value.file, "sha256").digest())  # type: ignore[call-overload]
                value.file.seek(0)
            digest.update(ascii((name, getattr(value, "filename", value))).encode())
        return digest.hexdigest()


async def _sending(request: Request, key: RequestKey = None) -> AsyncIterator[Sending]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise BadInputError("Send the files as multipart/form-data.")
    try:
        form = await ManyFiles(request.headers, request.stream(), max_files=MAX_FILES + 1).parse()
    except MultiPartException as error:
        raise BadInputError(error.message) from None
    try:
        yield Sending(form, key or secrets.token_hex(16))
    finally:
        await form.close()


SendingDep = Annotated[Sending, Depends(_sending)]
