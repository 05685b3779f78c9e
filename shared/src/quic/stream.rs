//! Whole messages on a QUIC stream. Each has its length in front, as a postcard varint.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use bytes::{Buf, Bytes, BytesMut};

use crate::wire::{MAX_MESSAGE_DOWN, pack, unpack_front};

/// How much may wait for a peer that isn't reading, beyond what QUIC itself holds.
const MAX_BACKLOG: usize = 2 * MAX_MESSAGE_DOWN;

/// The longest that the length of a message can be.
const LENGTH_BYTES: usize = 5;

/// Why a stream is of no more use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StreamError {
    /// The connection has ended, and knows why.
    #[error("the connection ended")]
    Lost,
    /// The other end broke a rule.
    #[error("{0}")]
    Broken(&'static str),
}

/// Reads messages.
pub struct MessageReader {
    stream: quinn::RecvStream,
    buffer: BytesMut,
    limit: usize,
}

impl MessageReader {
    /// A reader that refuses any message over `limit` bytes.
    pub fn new(stream: quinn::RecvStream, limit: usize) -> Self {
        Self { stream, buffer: BytesMut::new(), limit }
    }

    /// The next message. Nothing is lost if the wait is cancelled.
    pub async fn next(&mut self) -> Result<Bytes, StreamError> {
        loop {
            match unpack_front::<u32>(&self.buffer).map(|(length, rest)| (length as usize, rest.len())) {
                Ok((length, _)) if length > self.limit => {
                    return Err(StreamError::Broken("a message over the size limit"));
                }
                Ok((length, available)) if length <= available => {
                    self.buffer.advance(self.buffer.len() - available);
                    return Ok(self.buffer.split_to(length).freeze());
                }
                Err(_) if self.buffer.len() >= LENGTH_BYTES => {
                    return Err(StreamError::Broken("a length that can't be read"));
                }
                _ => {}
            }
            match self.stream.read_chunk(self.limit, true).await {
                Ok(Some(chunk)) => self.buffer.extend_from_slice(&chunk.bytes),
                Err(quinn::ReadError::ConnectionLost(_)) => return Err(StreamError::Lost),
                Ok(None) | Err(_) => return Err(StreamError::Broken("an early end to its stream")),
            }
        }
    }
}

/// Writes messages without ever waiting, so that a slow peer can't hold up a tick.
pub struct MessageWriter {
    stream: quinn::SendStream,
    backlog: BytesMut,
}

impl MessageWriter {
    /// A writer that sends `preface` before any message.
    pub fn new(stream: quinn::SendStream, preface: &[u8]) -> Self {
        Self { stream, backlog: preface.into() }
    }

    /// Queues a message for the next [`flush`](Self::flush).
    pub fn push(&mut self, message: &[u8]) {
        self.backlog.extend_from_slice(&pack(&(message.len() as u32)));
        self.backlog.extend_from_slice(message);
    }

    /// Hands QUIC as much as it will take now. Call it on every tick or step.
    pub fn flush(&mut self) -> Result<(), StreamError> {
        while !self.backlog.is_empty() {
            match Pin::new(&mut self.stream)
                .poll_write(&mut Context::from_waker(Waker::noop()), &self.backlog)
            {
                Poll::Ready(Ok(written)) => self.backlog.advance(written),
                Poll::Ready(Err(quinn::WriteError::ConnectionLost(_))) => return Err(StreamError::Lost),
                Poll::Ready(Err(_)) => return Err(StreamError::Broken("an early end to its stream")),
                Poll::Pending if self.backlog.len() > MAX_BACKLOG => {
                    return Err(StreamError::Broken("no sign of reading what it was sent"));
                }
                Poll::Pending => break,
            }
        }
        Ok(())
    }
}
