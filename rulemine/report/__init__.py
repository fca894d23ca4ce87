"""An evaluation to its document. Every finding is decided here, so renderers cannot disagree."""
