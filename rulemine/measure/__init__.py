"""Rules counted on rows: rates, intervals, verdicts, money and change."""
