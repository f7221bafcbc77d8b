"""Opening a saved file, whatever it holds."""

from typing import Any

from leftout.results.io import storage
from leftout.results.io.files import PathLike


def load(path: PathLike) -> Any:
    """Read a file written by the `save` of any answer or model, in this release or an earlier one.

    It gives back the same kind of answer, or a `Model`. Nothing in the file is executed.

    Raises
    ------
    InputError
        If the file is missing, damaged, or from a newer version of leftout.
    """
    return storage.read_document(
        path, {storage.ANSWER: storage.answer_in, storage.MODEL: _model_in}
    )


def _model_in(content: dict[str, Any], version: int, document: dict[str, Any]) -> Any:
    # An answer is shown without waiting for the learning libraries.
    from leftout.api.model import Model
    from leftout.api.model_format import restored
    from leftout.questions.models import Portable

    storage.require_checksum(content, document)
    if not isinstance(portable := restored(content["model"]), Portable):
        raise ValueError("it holds no model")
    return Model(portable)
