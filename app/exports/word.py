"""Word documents, in which Arabic runs from right to left and users' text stays text."""

import io
import re
from pathlib import Path
from typing import Any

from app.english import english_label
from workers.text.scripts import is_right_to_left

NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
PICTURE_WIDTH_CM = 7


class WordFile:
    def __init__(self, title: str) -> None:
        import docx

        self._document: Any = docx.Document()
        properties = self._document.core_properties
        properties.title, properties.author = NOT_XML.sub("", title)[:250], "Haystack"
        properties.comments = ""
        # python-docx looks for the body's end, and for a style, anew for every paragraph.
        self._end = self._document.add_paragraph()
        self._styles = {style.name: style.style_id for style in self._document.styles}
        self.add(title, "Title")

    def add(self, text: str, style: str | None = None, note: str = "") -> None:
        """`note` follows in italics."""
        from docx.oxml import OxmlElement

        paragraph = self._end.insert_paragraph_before()
        if style:
            paragraph._p.style = self._styles[style]
        run = paragraph.add_run(NOT_XML.sub("", text))
        if is_right_to_left(text):
            paragraph._p.get_or_add_pPr().append(OxmlElement("w:bidi"))
            run.font.rtl = True
        if note:
            paragraph.add_run(f" ({NOT_XML.sub('', note)})").italic = True

    def add_english(self, text: str, status: str | None, is_stale: bool) -> None:
        self.add(text, note=english_label(status, is_stale).lower())

    def add_picture(self, file: Path) -> None:
        from docx.shared import Cm
        from PIL import Image

        # Saved again, as python-docx can't read the JPEG headers that ffmpeg may write.
        Image.open(file).convert("RGB").save(picture := io.BytesIO(), "JPEG", quality=90)
        self._end.insert_paragraph_before().add_run().add_picture(picture, Cm(PICTURE_WIDTH_CM))

    def saved(self) -> bytes:
        self._document.save(buffer := io.BytesIO())
        return buffer.getvalue()
