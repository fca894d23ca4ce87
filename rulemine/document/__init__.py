"""A document of a few kinds of block, and its drawing as HTML, PDF, slides, a workbook and terminal text."""
