//! Transcoding an input to UTF-8, from the encoding that its BOM or the `encoding` option gives.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use rowgate_core::error::Error;
use rowgate_core::message::Message;
use rowgate_core::schema::ReadOptions;

use super::buffer::{BUFFER_BYTES, InputBuffer, SIGNATURE_BYTES};
use super::container::open_single_file;
use super::registry::detect_binary_format;
use super::signatures::reject_unsupported_signature;
use crate::context::ExecutionContext;

pub struct Utf8Input<'a> {
    pub buffer: InputBuffer<'a>,
    /// The original encoding.
    pub encoding: &'static Encoding,
    /// Whether a BOM was removed.
    pub has_bom: bool,
    /// Lists the members of an archive that were not read.
    pub archive_notice: Option<Message>,
}

/// Returns `body` decompressed, extracted from its archive and as UTF-8.
/// An undecodable sequence becomes a byte that is invalid in UTF-8.
pub fn open_as_utf8<'a>(
    context: &ExecutionContext,
    body: impl BufRead + 'a,
    options: &ReadOptions,
) -> Result<Utf8Input<'a>, Error> {
    let (mut buffer, archive_notice) = open_single_file(context, body, options.compression)?;
    let (prefix, _) = buffer.peek(SIGNATURE_BYTES)?;
    reject_unsupported_signature(prefix)?;
    // A binary format defines its own text encoding.
    let declared = options.encoding.filter(|_| detect_binary_format(prefix).is_none());
    let (encoding, bom_bytes) = Encoding::for_bom(prefix).unwrap_or((declared.unwrap_or(UTF_8), 0));
    buffer.discard_bytes(bom_bytes);
    if encoding != UTF_8 {
        let decoder = Some(encoding.new_decoder_without_bom_handling());
        let reader = TranscodingReader { inner: buffer.into_stream(), decoder };
        buffer = InputBuffer::new(context, Box::new(BufReader::with_capacity(BUFFER_BYTES, reader)));
    }
    Ok(Utf8Input { buffer, encoding, has_bom: bom_bytes > 0, archive_notice })
}

/// Must be read through a `BufReader`, so that the output buffer always has capacity for one character.
struct TranscodingReader<R> {
    inner: R,
    /// `None` once the input has ended.
    decoder: Option<Decoder>,
}

impl<R: BufRead> Read for TranscodingReader<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder {
            let input = self.inner.fill_buf()?;
            let is_last = input.is_empty();
            // The last byte is reserved for the marker of an undecodable sequence.
            let capacity = output.len() - 1;
            let (result, read_bytes, mut written_bytes) =
                decoder.decode_to_utf8_without_replacement(input, &mut output[..capacity], is_last);
            self.inner.consume(read_bytes);
            match result {
                // U+FFFD would be valid data, whereas 0xFF causes its row to be rejected.
                DecoderResult::Malformed(..) => {
                    output[written_bytes] = 0xff;
                    written_bytes += 1;
                }
                DecoderResult::InputEmpty if is_last => self.decoder = None,
                _ => {}
            }
            if written_bytes > 0 {
                return Ok(written_bytes);
            }
        }
        Ok(0)
    }
}
