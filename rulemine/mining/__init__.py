"""From an opened table to checked rules: what the questions that grow a tree have in common."""
