"""A program of its own: HTML in; out, a JSON line of the characters without a font, and then the PDF.

Its one argument is the CSS that names our fonts.
"""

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
    fonts = weasyprint.text.fonts.FontConfiguration()
    weasyprint.CSS(string=sys.argv[1], font_config=fonts)
    if not (page := sys.stdin.buffer.read().decode()):
        return
    # The page may fetch nothing but what it embeds: no file and no network.
    fetcher = weasyprint.urls.URLFetcher(allowed_protocols={"data"})
    document = weasyprint.HTML(string=page, url_fetcher=fetcher).write_pdf(
        pdf_variant="pdf/ua-1", font_config=fonts
    )
    sys.stdout.buffer.write(json.dumps(sorted(missing.characters)).encode() + b"\n" + document)


if __name__ == "__main__":
    main()
