//! Putting together a large message, such as a level, that comes in pieces.

use backswing_shared::internal::wire::{MAX_BULK_BYTES, Malformed};

/// How much has arrived of what a guest is loading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "loading", alias = "download")]
pub struct JoinProgress {
    /// Bytes so far.
    pub received: u64,
    /// Bytes in all.
    pub total: u64,
    /// Whether this is the level. If not, it is the first snapshot, which follows the level.
    pub is_level: bool,
}

#[derive(Default)]
pub(crate) struct Pieces {
    bytes: Vec<u8>,
    total: usize,
}

impl Pieces {
    /// Takes the next piece of a message of `total` bytes,
    /// and gives the message if that was the last.
    pub fn push(&mut self, total: u32, piece: &[u8]) -> Result<Option<Vec<u8>>, Malformed> {
        let total = total as usize;
        if total > MAX_BULK_BYTES {
            return Err(Malformed("a message over the size limit"));
        }
        let is_another = !self.bytes.is_empty() && total != self.total;
        if is_another || self.bytes.len() + piece.len() > total {
            return Err(Malformed("pieces that don't make up a message"));
        }
        self.total = total;
        self.bytes.extend_from_slice(piece);
        Ok((self.bytes.len() == total).then(|| std::mem::take(&mut self.bytes)))
    }

    /// The bytes that have come of an unfinished message, and its size.
    pub fn progress(&self) -> Option<(usize, usize)> {
        (!self.bytes.is_empty()).then_some((self.bytes.len(), self.total))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_must_add_up_to_the_size_that_they_name() {
        let mut pieces = Pieces::default();
        assert_eq!(pieces.push(3, &[1, 2]), Ok(None));
        assert_eq!(pieces.progress(), Some((2, 3)));
        assert!(pieces.push(4, &[3]).is_err() && pieces.push(3, &[3, 4]).is_err());
        assert_eq!(pieces.push(3, &[3]), Ok(Some(vec![1, 2, 3])));
        assert!(pieces.push(u32::MAX, &[1]).is_err());
    }
}
