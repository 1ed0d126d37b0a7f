"""Bytes to text, in whatever encoding they were saved."""

import chardet


def decode_text(data: bytes) -> str:
    found = chardet.detect(data, prefer_superset=True, max_bytes=len(data) + 1)
    return data.decode(found["encoding"] or "utf-8", "replace").lstrip("\ufeff")
