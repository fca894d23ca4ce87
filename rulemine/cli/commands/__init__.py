"""One module for each command. Each imports pandas and the rest late, so that `--help` is quick."""
