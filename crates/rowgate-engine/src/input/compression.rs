//! Decompression of gzip, zstd, bzip2 and xz, within `max_body_bytes`.

use std::io::{self, BufRead, BufReader, Read};

use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::MultiGzDecoder;
use lzma_rust2::{Action, Status, XzStream};
use rowgate_core::error::Error;
use rowgate_core::schema::Compression;
use zstd::zstd_safe::{DCtx, InBuffer, OutBuffer, get_error_name};

use super::buffer::{BUFFER_BYTES, InputBuffer, SIGNATURE_BYTES};
use super::error::InputError;
use super::upload_diagnostics::reject_stripped_archive;
use crate::context::{ExecutionContext, Reservation};

/// A compressed file may be compressed again for transfer.
const MAX_LAYERS: usize = 2;
/// The decoder's memory for the largest block size.
const BZIP2_DECODER_BYTES: usize = 4 << 20;

pub fn detect_compression(prefix: &[u8]) -> Option<Compression> {
    match prefix {
        [0x1f, 0x8b, ..] => Some(Compression::Gzip),
        // The second signature is that of a skippable frame, with which `pzstd` output starts.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Compression::Zstd),
        // A CSV header could start with `BZh9`, so the signature of a block or of the stream's end must follow.
        [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..]
            if rest.starts_with(b"1AY&SY") || rest.starts_with(b"\x17rE8P\x90") =>
        {
            Some(Compression::Bzip2)
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Compression::Xz),
        _ => None,
    }
}

/// Returns `body` with every layer of compression removed. `max_body_bytes` applies to each layer.
pub fn open_decompressed<'a>(
    context: &ExecutionContext,
    body: impl BufRead + 'a,
    declared: Option<Compression>,
) -> Result<InputBuffer<'a>, Error> {
    let max_bytes = context.limits().max_body_bytes;
    let mut buffer = InputBuffer::new(context, Box::new(SizeLimitedReader::new(body, max_bytes)));
    let (prefix, _) = buffer.peek(SIGNATURE_BYTES)?;
    reject_stripped_archive(prefix)?;
    let mut detected = detect_compression(prefix);
    if let Some(declared) = declared.filter(|&declared| Some(declared) != detected && !prefix.is_empty()) {
        return Err(InputError::CompressionMismatch { declared, detected }.into());
    }
    let mut layer_count = 0;
    while let Some(compression) = detected {
        layer_count += 1;
        if layer_count > MAX_LAYERS {
            return Err(InputError::TooManyCompressionLayers { max_layers: MAX_LAYERS }.into());
        }
        let decoder = create_decoder(context, compression, buffer.into_stream())?;
        let decompressed =
            BufReader::with_capacity(BUFFER_BYTES, DecompressingReader { decoder, compression });
        buffer = InputBuffer::new(context, Box::new(SizeLimitedReader::new(decompressed, max_bytes)));
        detected = detect_compression(buffer.peek(SIGNATURE_BYTES)?.0);
    }
    Ok(buffer)
}

/// Returns a reader of the decompressed bytes, whose own memory counts against the budget.
pub fn create_decoder<'a>(
    context: &ExecutionContext,
    compression: Compression,
    compressed: impl BufRead + 'a,
) -> Result<Box<dyn Read + 'a>, Error> {
    Ok(match compression {
        Compression::Gzip => Box::new(MultiGzDecoder::new(compressed)),
        Compression::Zstd => Box::new(ZstdReader {
            compressed,
            decoder: DCtx::create(),
            is_between_frames: true,
            reservation: context.create_memory_reservation("the zstd window"),
        }),
        Compression::Bzip2 => Box::new(Bzip2Reader {
            _reservation: context.try_reserve_memory("the bzip2 decoder", BZIP2_DECODER_BYTES)?,
            decoder: MultiBzDecoder::new(compressed),
        }),
        Compression::Xz => Box::new(XzReader {
            compressed,
            decoder: XzStream::new(true),
            reservation: context.create_memory_reservation("the xz dictionary"),
        }),
    })
}

/// Reserves memory for the frames' window size, which the zstd crate's own reader does not expose.
struct ZstdReader<R> {
    compressed: R,
    decoder: DCtx<'static>,
    is_between_frames: bool,
    reservation: Reservation,
}

impl<R: BufRead> Read for ZstdReader<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let mut output = OutBuffer::around(output);
        while output.pos() == 0 {
            let mut input = InBuffer::around(self.compressed.fill_buf()?);
            let has_ended = input.src.is_empty();
            if has_ended && self.is_between_frames {
                break;
            }
            let next_input_bytes =
                self.decoder.decompress_stream(&mut output, &mut input).map_err(map_zstd_error)?;
            let consumed_bytes = input.pos();
            self.compressed.consume(consumed_bytes);
            self.is_between_frames = next_input_bytes == 0;
            self.reservation.try_resize(self.decoder.sizeof())?;
            if has_ended && !self.is_between_frames && output.pos() == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(output.pos())
    }
}

fn map_zstd_error(code: usize) -> io::Error {
    // The window limit is the library's default. Only the error's name distinguishes it from other errors.
    match get_error_name(code) {
        name if name.contains("too much memory") => Error::from(InputError::ZstdWindowTooLarge).into(),
        name => io::Error::other(name),
    }
}

struct Bzip2Reader<R> {
    decoder: MultiBzDecoder<R>,
    _reservation: Reservation,
}

impl<R: BufRead> Read for Bzip2Reader<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(output)
    }
}

/// Reserves memory for the dictionary, which grows with the output up to the size that each block declares.
struct XzReader<R> {
    compressed: R,
    decoder: XzStream,
    reservation: Reservation,
}

impl<R: BufRead> Read for XzReader<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        loop {
            let input = self.compressed.fill_buf()?;
            let action = if input.is_empty() { Action::Finish } else { Action::Run };
            let result = self.decoder.process(input, output, action)?;
            self.compressed.consume(result.bytes_consumed);
            let declared_bytes = u64::from(self.decoder.memory_usage().unwrap_or(0)) << 10;
            let dictionary_bytes = declared_bytes.min(2 * self.decoder.total_out());
            self.reservation.try_grow_to(usize::try_from(dictionary_bytes).unwrap_or(usize::MAX))?;
            if result.bytes_produced > 0 || result.status == Status::StreamEnd {
                return Ok(result.bytes_produced);
            }
            if result.bytes_consumed == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
    }
}

/// Converts the errors of `decoder` to [`InputError::CorruptCompression`].
struct DecompressingReader<'a> {
    decoder: Box<dyn Read + 'a>,
    compression: Compression,
}

impl Read for DecompressingReader<'_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(output).map_err(|error| {
            io::Error::other(error.downcast::<Error>().unwrap_or_else(|error| {
                InputError::CorruptCompression { compression: self.compression, cause: error.to_string() }
                    .into()
            }))
        })
    }
}

struct SizeLimitedReader<R> {
    inner: R,
    consumed_bytes: u64,
    max_bytes: u64,
}

impl<R> SizeLimitedReader<R> {
    fn new(inner: R, max_bytes: u64) -> Self {
        Self { inner, consumed_bytes: 0, max_bytes }
    }
}

impl<R: BufRead> BufRead for SizeLimitedReader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let bytes = self.inner.fill_buf()?;
        if self.consumed_bytes + bytes.len() as u64 > self.max_bytes {
            return Err(Error::from(InputError::TooLarge { max_bytes: self.max_bytes }).into());
        }
        Ok(bytes)
    }

    fn consume(&mut self, byte_count: usize) {
        self.consumed_bytes += byte_count as u64;
        self.inner.consume(byte_count);
    }
}

impl<R: BufRead> Read for SizeLimitedReader<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.fill_buf()?.read(output)?;
        self.consume(byte_count);
        Ok(byte_count)
    }
}
