"""The page's own words for its commonest errors, which the jobs word in English and for a terminal."""

import re

from rulemine.core.warnings import translatable
from rulemine.wording.language import Language

# A pattern in a job's message, and what the page says in its place. Its named groups fill the braces.
_REWORDED = {
    # Edits of the tree.
    r"(?:^|(?<=: ))split (?P<column>[^=:]+?)=(?P<parts>[^:]+?)(?=: |\. |\.?$)": translatable(
        "split '{column}' at {parts}"
    ),
    r"(?:^|(?<=: ))split (?P<column>[^=:']+?)(?=: |\. |\.?$)": translatable("split '{column}'"),
    r"Its (?:split|condition)[:,] ": "",
    r"The learning rows support no further split there\.": translatable(
        "The learning rows support no further split here."
    ),
    r"(?P<field>--[a-z-]+) allows no further split there\.": translatable(
        "{field} allows no further split here."
    ),
    r"To force one, name its column with split\.": translatable("To force one, press Split beside a column."),
    r"All of the node's rows fall on one side of that split of '(?P<column>.*?)'\.": translatable(
        "All of this group's rows fall on one side of that split of '{column}'."
    ),
    r"the split on '(?P<column>.*?)' does not fit (?P<field>\S+)\. Make that (?P<n>[\d,]+), or remove it\.": (
        translatable("The split on '{column}' does not fit {field}. Under Ask, make that {n}, or empty it.")
    ),
    r"It needs (?P<n>[\d,]+) rules\. Raise (?P<field>\S+), or remove it\.": translatable(
        "That needs {n} rules. Under Ask, raise {field}, or empty it."
    ),
    r"the cuts of '(?P<column>.*?)' must rise, .*? between thousands\.": translatable(
        "List the cuts of '{column}' from lowest to highest."
    ),
    r"'(?P<text>[^']*)' is no cut for '(?P<column>.*?)'\.": translatable(
        "'{text}' is no cut for '{column}'."
    ),
    r"'(?P<column>[^']*)' is not a column that is learned from\..*? may need --include\.": translatable(
        "The column '{column}' is no longer used."
    ),
    r"No learning row meets its condition\.": translatable("No learning row is in that group."),
    # Money and lists.
    r"--budget needs the cost of one contact, above 0\. Add --contact-cost MONEY\.": translatable(
        "To use a budget, fill in --contact-cost with an amount above 0."
    ),
    r"--budget \S+ does not pay for one contact at \S+\. Raise it\.": translatable(
        "The budget does not pay for one contact. Raise it."
    ),
    r"--value needs --contact-cost to say whom it pays to contact\. Give both\.": translatable(
        "To learn whom it pays to contact, fill in both --value and --contact-cost."
    ),
    r"--effect is part of the money page\. Give --value and --contact-cost too\.": translatable(
        "To use --effect, fill in --value and --contact-cost too."
    ),
    # A field's value.
    r"expected a whole number, (?P<n>\d+) or more, not (?P<text>'.*')\.": translatable(
        "write a whole number, {n} or more, in place of {text}."
    ),
    r"expected a share from 0 to below 1, such as 0\.3, not (?P<text>'.*')\.": translatable(
        "write a share from 0 to below 1, such as 0.3 for 30%, in place of {text}."
    ),
    r"expected a share above 0, up to 1, such as 0\.2, not (?P<text>'.*')\.": translatable(
        "write a share above 0, up to 1, such as 0.2 for 20%, in place of {text}."
    ),
    r"expected an amount of 0 or more, such as 2\.50, not (?P<text>'.*')\.": translatable(
        "write an amount of 0 or more, such as 2.50, in place of {text}."
    ),
    r"expected an amount above 0, such as 120, not (?P<text>'.*')\.": translatable(
        "write an amount above 0, such as 120, in place of {text}."
    ),
    # Columns and their values.
    r"the table has no column '(?P<column>.*?)'\.": translatable("the table has no column '{column}'."),
    r"'(?P<column>[^']*)' has no value '(?P<text>.*?)'\.": translatable("'{column}' has no value '{text}'."),
    r"Did you mean (?P<name>'[^']*')\?": translatable("Did you mean {name}?"),
    r"Choose from (?=')": translatable("Choose from: "),
    r"at character (?P<n>[\d,]+) \(": translatable("at character {n} ("),
    r"The target '(?P<column>.*?)' holds dates\. Make a yes/no column from it, and name that\.": translatable(
        "'{column}' holds dates. Choose another outcome."
    ),
    r"The target '(?P<column>.*?)' looks like an id or free text: .*": translatable(
        "'{column}' looks like an id or free text. Choose another outcome, or change its kind under Open."
    ),
    r"The target '(?P<column>.*?)' has only one value, '(?P<text>.*?)', so .*": translatable(
        "'{column}' has only one value, '{text}'. Include rows with the other outcome, and fill in any blank "
        "that means no."
    ),
    r"--positive names every value of '(?P<column>.*?)', so .*": translatable(
        "Every value of '{column}' is ticked, so there is nothing to tell apart. Tick fewer."
    ),
}


def reworded(message: str, language: Language) -> str:
    """The message with each part that the page knows in its own words. Options stay as flags."""
    for pattern, words in _REWORDED.items():

        def said(found: re.Match[str], words: str = words) -> str:
            values = found.groupdict()
            if "n" in values:
                values["n"] = int(values["n"].replace(",", ""))
            if "parts" in values:
                values["parts"] = values["parts"].replace(",", "; ").replace("|", ", ")
            return words and language.say(words, **values)

        message = re.sub(pattern, said, message)
    return message
