"""Encodes frames and files as a request body, one chunk at a time."""

import io
import tarfile
from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

import pyarrow as pa  # type: ignore[import-untyped]
from urllib3.fields import RequestField

from ._frames import Frame
from ._inputs import Inputs, iterate_directory

ARROW_MEDIA_TYPE = "application/vnd.apache.arrow.stream"
BINARY_MEDIA_TYPE = "application/octet-stream"
BATCH_ROW_COUNT = 32_768
CHUNK_BYTES = 1 << 20
# A slice of a view array is serialized with the buffers of the whole array.
PLAIN_TYPES = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def encode_body(inputs: Inputs) -> tuple[str, Iterator[bytes]]:
    """Returns the media type and the chunks. Each call starts again, so a request can be retried."""
    if len(inputs.sources) == 1 and not inputs.is_mapping:
        return encode_content(inputs.sources[0].content)
    boundary = uuid4().hex
    return f"multipart/form-data; boundary={boundary}", encode_form(inputs, boundary)


def encode_content(content: Frame | Path) -> tuple[str, Iterator[bytes]]:
    if not isinstance(content, Path):
        return ARROW_MEDIA_TYPE, encode_frame(content)
    return BINARY_MEDIA_TYPE, encode_directory(content) if content.is_dir() else read_file(content)


def encode_form(inputs: Inputs, boundary: str) -> Iterator[bytes]:
    for source in inputs.sources:
        media_type, chunks = encode_content(source.content)
        file_name = source.content.as_posix() if isinstance(source.content, Path) else source.table_name
        field = RequestField(source.table_name or "file", b"", file_name)
        field.make_multipart(content_type=media_type)
        yield f"--{boundary}\r\n{field.render_headers()}".encode()
        yield from chunks
        yield b"\r\n"
    yield f"--{boundary}--\r\n".encode()


def encode_frame(frame: Frame) -> Iterator[bytes]:
    table = frame.to_table()
    schema = pa.schema(field.with_type(PLAIN_TYPES.get(field.type, field.type)) for field in table.schema)
    buffer = io.BytesIO()
    with pa.ipc.new_stream(buffer, schema) as writer:
        for batch in table.to_batches(BATCH_ROW_COUNT):
            writer.write_batch(batch if batch.schema == schema else batch.cast(schema))
            yield buffer.getvalue()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue()


def read_file(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


def encode_directory(directory: Path) -> Iterator[bytes]:
    """Encodes a tar archive. `tarfile.TarFile` would buffer each member whole."""
    for path, name in iterate_directory(directory):
        member = tarfile.TarInfo(name)
        member.size = path.stat().st_size
        yield member.tobuf()
        yield from read_file(path)
        yield bytes(-member.size % tarfile.BLOCKSIZE)
    yield bytes(2 * tarfile.BLOCKSIZE)
