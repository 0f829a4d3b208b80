//! The bytes that both the detection and the reader of a format look for.

/// The first bytes of an Arrow file, which is also known as Feather version 2.
pub const ARROW_FILE_SIGNATURE: &[u8] = b"ARROW1\0\0";
/// The first bytes of each Arrow message, and so of a stream.
pub const ARROW_CONTINUATION_MARKER: [u8; 4] = [0xff; 4];
