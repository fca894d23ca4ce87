"""model.json: a Model with a format number."""

from pathlib import Path

import msgspec

from rulemine.core.errors import InputError
from rulemine.core.model import Model
from rulemine.core.version import VERSION

FORMAT = 1


def encode_model(model: Model) -> bytes:
    document = {"format": FORMAT, "rulemine": VERSION, **msgspec.to_builtins(model)}
    return msgspec.json.encode(document) + b"\n"


def load_model(path: Path) -> Model:
    """The model in a file, or in the model.json of a report's folder."""
    if path.is_dir():
        path = path / "model.json"
    try:
        document = msgspec.json.decode(path.read_bytes())
        _check_format(document, path)
        return msgspec.convert(document, Model, str_keys=True)
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}. Check the path.") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged or is not a rulemine model ({error}). "
            "Use the model.json that `rulemine report` wrote, or run the report again."
        ) from error


def _check_format(document: object, path: Path) -> None:
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise msgspec.ValidationError("it has no format number")
    if "baseline" in document:
        raise InputError(f"{path} is a report, not a model. Use the model.json beside it.")
    if document["format"] > FORMAT:
        raise InputError(
            f"{path} has format {document['format']}, newer than the format {FORMAT} that "
            f"rulemine {VERSION} reads. Upgrade rulemine."
        )
