"""Writes small Wikipedia dumps."""

import gzip

OLD = "page_id page_namespace page_title page_restrictions page_counter page_is_redirect page_lang"
CURRENT = "page_id page_namespace page_title page_is_redirect page_random page_lang"
PLACES = {
    "Moscú": {"en": "Moscow", "zh": "莫斯科", "ar": "موسكو", "ru": "Москва"},
    "Estados Unidos": {"en": "United States", "zh": "美國", "ar": "الولايات المتحدة"},
    "Luxemburgo (ciudad)": {"en": "Luxembourg (city)"},
    "Agua": {"en": "Water", "id": "Air", "ar": "ماء"},
}


def quoted(text):
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def table(name, columns, rows, is_old):
    head = "".join(f"  `{column}` blob NOT NULL,\n" for column in columns)
    values = ("," if is_old else ",\n").join(f"({','.join(row)})" for row in rows)
    return (
        f"CREATE TABLE `{name}` (\n{head}  PRIMARY KEY (`{columns[0]}`)\n);\n"
        f"/*!40000 ALTER TABLE `{name}` DISABLE KEYS */;\n"
        f"INSERT INTO `{name}` VALUES{' ' if is_old else chr(10)}{values};\n"
        f"/*!40000 ALTER TABLE `{name}` ENABLE KEYS */;\n"
    )


def write_dump(folder, articles=PLACES, wiki="es", date="20260101", is_old=False):
    """Each article also has a redirect and a category with its links, which don't count."""
    folder.mkdir(parents=True, exist_ok=True)
    columns, pages, links = (OLD if is_old else CURRENT).split(), [], []
    for title, linked in articles.items():
        for namespace, is_redirect in ("00", "01", ("14", "0")):
            known = {"page_id": str(len(pages) + 1), "page_title": quoted(title.replace(" ", "_"))}
            known |= {"page_namespace": namespace, "page_is_redirect": is_redirect}
            known |= {"page_restrictions": "'a,b'", "page_lang": "NULL"}
            pages.append([known.get(column, "1") for column in columns])
            links += [[known["page_id"], quoted(c), quoted(other)] for c, other in linked.items()]
    texts = {
        "page": table("page", columns, pages, is_old),
        "langlinks": table("langlinks", ["ll_from", "ll_lang", "ll_title"], links, is_old),
    }
    files = [folder / f"{wiki}wiki-{date}-{name}.sql.gz" for name in texts]
    for file, text in zip(files, texts.values(), strict=True):
        file.write_bytes(gzip.compress(text.encode()))
    return files
