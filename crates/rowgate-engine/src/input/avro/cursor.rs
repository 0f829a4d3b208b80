//! Avro's binary encoding of primitive values. A method returns `None` if the bytes do not hold the value.

use rowgate_core::avro::AvroType;

/// The unread bytes of a block.
pub struct Cursor<'a>(pub &'a [u8]);

/// Decodes a zigzag integer of variable length from the bytes that `read_byte` yields.
#[inline(always)]
pub fn decode_long(mut read_byte: impl FnMut() -> Option<u8>) -> Option<i64> {
    let mut bits = 0_u64;
    for shift in (0..64).step_by(7) {
        let byte = read_byte()?;
        bits |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return (shift < 63 || byte < 2).then_some((bits >> 1) as i64 ^ -((bits & 1) as i64));
        }
    }
    None
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn read_long(&mut self) -> Option<i64> {
        decode_long(|| self.0.split_off_first().copied())
    }

    #[inline]
    pub fn read_int(&mut self) -> Option<i32> {
        self.read_long()?.try_into().ok()
    }

    #[inline]
    pub fn read_bool(&mut self) -> Option<bool> {
        self.0.split_off_first().filter(|&&byte| byte < 2).map(|&byte| byte == 1)
    }

    #[inline]
    pub fn read_array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    /// Reads `size` bytes or, if that is `None`, a length and that many bytes.
    #[inline]
    pub fn read_bytes(&mut self, size: Option<usize>) -> Option<&'a [u8]> {
        let size = size.or_else(|| self.read_long()?.try_into().ok())?;
        self.0.split_off(..size)
    }

    /// Reads an index, and returns that item of `choices`.
    #[inline]
    pub fn read_choice<'c, T>(&mut self, choices: &'c [T]) -> Option<&'c T> {
        choices.get(usize::try_from(self.read_long()?).ok()?)
    }

    /// Returns the type of the next value: the branch that it selects, if `declared_type` is a union.
    #[inline]
    pub fn read_branch<'t>(&mut self, declared_type: &'t AvroType) -> Option<&'t AvroType> {
        match declared_type {
            AvroType::Union(branches) => self.read_choice(branches),
            _ => Some(declared_type),
        }
    }

    /// Reads the item count of the next block of an array or a map. It is 0 after the last block.
    pub fn read_item_count(&mut self) -> Option<u64> {
        let count = self.read_long()?;
        // A negative count is followed by the block's size.
        if count < 0 {
            self.read_long()?;
        }
        Some(count.unsigned_abs())
    }

    /// Reads a value of a type that is stored as bytes or as a symbol.
    #[inline]
    pub fn read_byte_string<'v>(&mut self, value_type: &'v AvroType) -> Option<&'v [u8]>
    where
        'a: 'v,
    {
        match *value_type {
            AvroType::Enum(ref symbols) => self.read_choice(symbols).map(String::as_bytes),
            AvroType::Bytes(size) => self.read_bytes(size),
            // Some writers encode zero as no bytes.
            AvroType::Decimal { size, .. } => {
                self.read_bytes(size).map(|bytes| if bytes.is_empty() { &[0] } else { bytes })
            }
            AvroType::Uuid { is_fixed: true } => self.read_bytes(Some(16)),
            AvroType::Duration => self.read_bytes(Some(12)),
            _ => self.read_bytes(None),
        }
    }
}
