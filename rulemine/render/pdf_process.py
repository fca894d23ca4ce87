"""A program of its own: reads HTML, and writes a JSON line of the characters without a font, then the PDF."""

import contextlib
import gc
import json
import logging
import re
import sys

NO_PANGO = 3


class _MissingGlyphs(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.characters: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if "notdef" in (message := record.getMessage()):
            self.characters.update(chr(int(code, 16)) for code in re.findall(r"U\+([0-9A-F]+)", message))


def main() -> None:
    # The process ends after one document, so collecting garbage would only cost time.
    gc.disable()
    try:
        with contextlib.redirect_stdout(sys.stderr):
            import weasyprint
    except OSError:
        sys.exit(NO_PANGO)
    missing = _MissingGlyphs()
    logging.getLogger("weasyprint").addHandler(missing)
    # Nothing but what is embedded may be fetched: no file and no network.
    fetcher = weasyprint.urls.URLFetcher(allowed_protocols={"data"})
    page = weasyprint.HTML(string=sys.stdin.buffer.read().decode(), url_fetcher=fetcher)
    document = page.write_pdf(pdf_variant="pdf/ua-1")
    sys.stdout.buffer.write(json.dumps(sorted(missing.characters)).encode() + b"\n" + document)


if __name__ == "__main__":
    main()
