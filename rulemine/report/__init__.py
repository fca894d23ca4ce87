"""Every figure and finding of a report, with no markup."""
