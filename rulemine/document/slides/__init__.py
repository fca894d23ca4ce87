"""report.pptx: a document as PowerPoint's own text, tables and charts. All lengths are in points."""
