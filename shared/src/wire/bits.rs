//! Writing and reading numbers in as few bits as they need.
//!
//! Most numbers use the exponential Golomb code. Its order is the number of low bits that are
//! always sent: a value below 2^order costs order + 1 bits, and each doubling costs two more.

use super::Malformed;

/// No coded number is wider. It keeps every sum of decoded numbers far from overflow.
const WIDEST: u32 = 48;

/// The order of a blob's length: most are a few bytes.
const LENGTH_ORDER: u32 = 2;

const TRUNCATED: Malformed = Malformed("a message that ends too soon");

/// Packs bits into bytes, lowest first.
#[derive(Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    /// Written out eight bytes at a time.
    pending: u128,
    pending_bits: u32,
}

impl BitWriter {
    #[inline]
    pub fn bits(&mut self, value: u64, count: u32) {
        debug_assert!(count <= WIDEST && value >> count == 0);
        self.pending |= u128::from(value) << self.pending_bits;
        self.pending_bits += count;
        if self.pending_bits >= u64::BITS {
            self.bytes.extend((self.pending as u64).to_le_bytes());
            self.pending >>= u64::BITS;
            self.pending_bits -= u64::BITS;
        }
    }

    /// Writes one bit, and gives it back for the caller to branch on.
    pub fn flag(&mut self, set: bool) -> bool {
        self.bits(set.into(), 1);
        set
    }

    #[inline]
    pub fn unsigned(&mut self, value: impl Into<u64>, order: u32) {
        let shifted = value.into() + (1 << order);
        let width = shifted.ilog2();
        self.bits(1 << (width - order), width - order + 1);
        self.bits(shifted - (1 << width), width);
    }

    #[inline]
    pub fn signed(&mut self, value: i64, order: u32) {
        self.unsigned(zigzag(value), order);
    }

    pub fn count(&mut self, count: usize, order: u32) {
        self.unsigned(count as u64, order);
    }

    /// Writes some bytes and their length.
    pub fn blob(&mut self, bytes: &[u8]) {
        self.count(bytes.len(), LENGTH_ORDER);
        for &byte in bytes {
            self.bits(byte.into(), 8);
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes
            .extend(&self.pending.to_le_bytes()[..self.pending_bits.div_ceil(8) as usize]);
        self.bytes
    }
}

/// Maps 0, -1, 1, -2… to 0, 1, 2, 3…, so that small numbers of either sign are short.
pub fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

/// Undoes a [`BitWriter`].
pub struct BitReader<'a> {
    bytes: &'a [u8],
    pending: u64,
    pending_bits: u32,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            pending: 0,
            pending_bits: 0,
        }
    }

    #[inline]
    pub fn bits(&mut self, count: u32) -> Result<u64, Malformed> {
        while self.pending_bits < count {
            let (&byte, rest) = self.bytes.split_first().ok_or(TRUNCATED)?;
            self.pending |= u64::from(byte) << self.pending_bits;
            self.pending_bits += 8;
            self.bytes = rest;
        }
        let value = self.pending & ((1 << count) - 1);
        self.pending >>= count;
        self.pending_bits -= count;
        Ok(value)
    }

    #[inline]
    pub fn flag(&mut self) -> Result<bool, Malformed> {
        Ok(self.bits(1)? == 1)
    }

    /// Reads a number that must fit a `T`.
    pub fn unsigned<T: TryFrom<u64>>(&mut self, order: u32) -> Result<T, Malformed> {
        let mut width = order;
        while !self.flag()? {
            width += 1;
            if width > WIDEST {
                return Err(OUT_OF_RANGE);
            }
        }
        fit(self.bits(width)? + (1 << width) - (1 << order))
    }

    #[inline]
    pub fn signed(&mut self, order: u32) -> Result<i64, Malformed> {
        let coded: i64 = self.unsigned(order)?;
        Ok((coded >> 1) ^ -(coded & 1))
    }

    /// Reads how many of something follow, which must be at most `limit`.
    pub fn count(&mut self, order: u32, limit: usize) -> Result<usize, Malformed> {
        let count = self.unsigned(order)?;
        if count > limit {
            return Err(Malformed("a count past its limit"));
        }
        Ok(count)
    }

    pub fn blob(&mut self) -> Result<Vec<u8>, Malformed> {
        let length = self.count(LENGTH_ORDER, self.bytes.len())?;
        (0..length).map(|_| Ok(self.bits(8)? as u8)).collect()
    }

    /// Checks that only padding is left.
    pub fn finish(self) -> Result<(), Malformed> {
        if self.bytes.is_empty() {
            Ok(())
        } else {
            Err(Malformed("bytes left over after a message"))
        }
    }
}

const OUT_OF_RANGE: Malformed = Malformed("a number out of range");

/// Narrows a decoded number to the type that it is meant to be.
pub fn fit<Wide, T: TryFrom<Wide>>(value: Wide) -> Result<T, Malformed> {
    T::try_from(value).map_err(|_| OUT_OF_RANGE)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded::config())]

        #[test]
        fn numbers_come_back(
            numbers in prop::collection::vec((-(1i64 << 44)..1 << 44, 0..44u32, 0..15u32), 0..30),
        ) {
            let mut writer = BitWriter::default();
            for &(value, shift, order) in &numbers {
                writer.signed(value >> shift, order);
            }
            let bytes = writer.finish();
            let mut reader = BitReader::new(&bytes);
            for &(value, shift, order) in &numbers {
                prop_assert_eq!(reader.signed(order), Ok(value >> shift));
            }
            prop_assert_eq!(reader.finish(), Ok(()));
        }
    }

    #[test]
    fn an_endless_number_is_refused() {
        assert_eq!(
            BitReader::new(&[0; 64]).unsigned::<u64>(0),
            Err(OUT_OF_RANGE)
        );
    }
}
