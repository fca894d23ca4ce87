"""The words, sections and stored forms that several questions' reports share."""
