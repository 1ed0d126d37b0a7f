"""Makes documents and pictures."""

import io
import zipfile
from email.message import EmailMessage

import docx
import odfdo
import pptx
from PIL import Image, ImageDraw, ImageFont

SHEET = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
LINKS = "http://schemas.openxmlformats.org/package/2006/relationships"
LINK = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def picture_of(*lines, size=(900, 300), background="white", ink="black"):
    picture = Image.new("RGB", size, background)
    draw = ImageDraw.Draw(picture)
    draw.multiline_text((40, 60), "\n".join(lines), ink, ImageFont.load_default(40), spacing=16)
    return picture


def printed(browser, markup):
    page = browser.new_page()
    page.set_content(markup)
    pdf = page.pdf()
    page.close()
    return pdf


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def word_file(first, second):
    document = docx.Document()
    document.add_paragraph(first)
    document.add_table(1, 1).cell(0, 0).text = second
    return saved(document)


def slides(first, second):
    show = pptx.Presentation()
    slide = show.slides.add_slide(show.slide_layouts[5])
    slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = first, second
    return saved(show)


def open_text(first, second):
    document = odfdo.Document("text")
    document.body.clear()
    document.body.append(odfdo.Header(1, first))
    document.body.append(odfdo.Paragraph(second))
    return saved(document)


def workbook(*texts):
    rows = (
        f'<row r="{n}"><c r="A{n}" t="inlineStr"><is><t>{t}</t></is></c></row>'
        for n, t in enumerate(texts, 1)
    )
    link = f'<Relationship Id="a" Type="{LINK}/%s" Target="%s"/>'
    link = f'<Relationships xmlns="{LINKS}">{link}</Relationships>'
    data = f"<sheetData>{''.join(rows)}</sheetData>"
    sheets = '<sheets><sheet name="Data" sheetId="1" r:id="a"/></sheets>'
    parts = {
        "_rels/.rels": link % ("officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook xmlns="{SHEET}" xmlns:r="{LINK}">{sheets}</workbook>',
        "xl/_rels/workbook.xml.rels": link % ("worksheet", "worksheets/a.xml"),
        "xl/worksheets/a.xml": f'<worksheet xmlns="{SHEET}">{data}</worksheet>',
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w") as zipped:
        for name, content in parts.items():
            zipped.writestr(name, content)
    return file.getvalue()


def mail(first, second):
    message = EmailMessage()
    message["From"], message["Subject"] = "a@example.org", first
    message.set_content("See the attachment.")
    message.add_attachment(
        word_file("Notes", second), "application", "octet-stream", filename="a.docx"
    )
    return message.as_bytes()


def locked_pdf():
    """It says that it is encrypted, with a password that is not the empty one."""
    lock = f"<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Count 0/Kids[]>>", lock]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R/Encrypt 3 0 R/ID[<01><01>]>>\n%%EOF".encode()
