import email
import email.policy
import io
from collections.abc import Iterator
from email.message import EmailMessage
from typing import BinaryIO

from archive.errors import BadInputError
from workers.documents.formats import document_format
from workers.documents.page import Page, flowed
from workers.documents.plain import html_paragraphs, unwrapped
from workers.documents.readers import read_pages

HEADERS = ("Subject", "From", "To", "Cc", "Date")


def read_eml(file: BinaryIO) -> Iterator[Page]:
    """The message, and then each attachment from a new page."""
    return _read_message(email.message_from_binary_file(file, policy=email.policy.default))


def _read_message(message: EmailMessage) -> Iterator[Page]:
    paragraphs = [f"{name}: {message[name]}" for name in HEADERS if message[name]]
    if body := message.get_body(("plain", "html")):
        split = html_paragraphs if body.get_content_subtype() == "html" else unwrapped
        paragraphs += split(body.get_content())
    sent = getattr(message["Date"], "datetime", None)
    for page in flowed(paragraphs):
        page.recorded = sent and sent.isoformat()
        yield page
    for attachment in message.iter_attachments():
        if attachment.get_content_type() == "message/rfc822":
            yield from _read_message(attachment.get_content())
        elif not attachment.is_multipart():
            yield from _read_attachment(attachment.get_filename() or "untitled", attachment)


def _read_attachment(name: str, part: EmailMessage) -> Iterator[Page]:
    content = io.BytesIO(part.get_payload(decode=True))  # type: ignore[arg-type]
    heading = [f"Attachment: {name}"]
    try:
        if (found := document_format(content, name)) is None:
            raise BadInputError("It is not a document. Upload it on its own.")
        for page in read_pages(found, content):
            yield Page(heading + page.paragraphs, scan=page.scan)
            heading = []
    except BadInputError as error:
        yield Page(heading, notice=f"The attachment {name} was not read. {error}")
