//! Whole messages in a stream of bytes. Each has its length in front, as a postcard varint.

use bytes::{Buf, Bytes, BytesMut};

use super::{MAX_BULK_BYTES, Malformed, pack, unpack_front};

/// How much may wait for a peer that isn't reading, beyond what the transport holds.
const MAX_BACKLOG: usize = 2 * MAX_BULK_BYTES;

/// The longest that the length of a message can be.
const LENGTH_BYTES: usize = 5;

/// The one stream lasts as long as its connection, so only a host that is closing may end it.
pub const STREAM_ENDED: Malformed = Malformed("an early end to its stream");

/// Bytes that have been read, and are not yet a whole message.
pub struct Unread {
    bytes: BytesMut,
    limit: usize,
}

impl Unread {
    /// It refuses any message over `limit` bytes.
    pub fn new(limit: usize) -> Self {
        Self {
            bytes: BytesMut::new(),
            limit,
        }
    }

    /// Takes more of the stream.
    pub fn extend(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// The bytes that come before any message, once they have all arrived.
    pub fn pop_preface<const N: usize>(&mut self) -> Option<[u8; N]> {
        let preface = *self.bytes.first_chunk()?;
        self.bytes.advance(N);
        Some(preface)
    }

    /// The next message, if it is whole.
    pub fn pop(&mut self) -> Result<Option<Bytes>, Malformed> {
        match unpack_front::<u32>(&self.bytes).map(|(length, rest)| (length as usize, rest.len())) {
            Ok((length, _)) if length > self.limit => {
                Err(Malformed("a message over the size limit"))
            }
            Ok((length, available)) if length <= available => {
                self.bytes.advance(self.bytes.len() - available);
                Ok(Some(self.bytes.split_to(length).freeze()))
            }
            Err(_) if self.bytes.len() >= LENGTH_BYTES => {
                Err(Malformed("a length that can't be read"))
            }
            _ => Ok(None),
        }
    }
}

/// Messages that the transport has yet to take.
/// Nothing waits for room, so a slow peer can't hold up a tick.
#[derive(Default)]
pub struct Unsent(BytesMut);

impl Unsent {
    /// It starts with `preface`, before any message.
    pub fn new(preface: &[u8]) -> Self {
        Self(preface.into())
    }

    /// Queues a message.
    pub fn push(&mut self, message: &[u8]) {
        self.0.extend_from_slice(&pack(&(message.len() as u32)));
        self.0.extend_from_slice(message);
    }

    /// How much is waiting.
    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// Whether the transport has taken it all.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Offers what it has to `write`, which says how many bytes it took, until that takes none.
    pub fn flush<E: From<Malformed>>(
        &mut self,
        mut write: impl FnMut(&[u8]) -> Result<usize, E>,
    ) -> Result<(), E> {
        while !self.0.is_empty() {
            match write(&self.0)? {
                0 if self.0.len() > MAX_BACKLOG => {
                    return Err(Malformed("no sign of reading what it was sent").into());
                }
                0 => break,
                written => self.0.advance(written),
            }
        }
        Ok(())
    }
}
