"""The report of a campaign: whether it worked, by how much, and for whom."""
