"""Files as responses. They are always attachments, so that no browser renders users' content."""

from io import BytesIO
from pathlib import PurePosixPath
from typing import IO

from django.http import FileResponse

from challenge import storage
from challenge.models import Submission
from challenge.selectors.published import PublishedFile


def stored_file(name: str, filename: str) -> FileResponse:
    return attachment(storage.open_stored(name), filename)


def published_file(file: PublishedFile) -> FileResponse:
    filename = PurePosixPath(file.name).name
    return stored_file(file.stored, filename) if file.stored else made_file(file.content, filename)


def submitted_file(submission: Submission) -> FileResponse:
    return made_file(storage.read_compressed(str(submission.file)), submission.filename)


def made_file(content: bytes, filename: str) -> FileResponse:
    return attachment(BytesIO(content), filename)


def attachment(file: IO[bytes], filename: str) -> FileResponse:
    # A guessed type would make browsers unpack a .gz and save it under the same name.
    return FileResponse(
        file, as_attachment=True, filename=filename, content_type="application/octet-stream"
    )
