"""Bytes to text, in whatever ordinary encoding they were saved."""


def decode(data: bytes) -> str:
    """The text of a file, without a byte-order mark and with `\\n` for every line end."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        import chardet

        text = data.decode(chardet.detect(data)["encoding"] or "utf-8", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
