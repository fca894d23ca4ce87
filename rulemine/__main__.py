"""`python -m rulemine`, for when the `rulemine` script is not on the PATH."""

from rulemine.cli.main import main

if __name__ == "__main__":
    main()
