//! Whole messages on one of quinn's async streams, as a guest sends and reads them.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use bytes::Bytes;

use crate::quic::{STREAM_ENDED, Unread, Unsent};
use crate::wire::Malformed;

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

impl From<Malformed> for StreamError {
    fn from(Malformed(what): Malformed) -> Self {
        Self::Broken(what)
    }
}

/// Reads messages.
pub struct MessageReader {
    stream: quinn::RecvStream,
    unread: Unread,
}

impl MessageReader {
    /// A reader that refuses any message over `limit` bytes.
    pub fn new(stream: quinn::RecvStream, limit: usize) -> Self {
        Self {
            stream,
            unread: Unread::new(limit),
        }
    }

    /// The next message. Nothing is lost if the wait is cancelled. A host finishes its stream just
    /// before it closes, so after that this waits for ever.
    pub async fn next(&mut self) -> Result<Bytes, StreamError> {
        loop {
            if let Some(message) = self.unread.pop()? {
                return Ok(message);
            }
            match self.stream.read_chunk(usize::MAX, true).await {
                Ok(Some(chunk)) => self.unread.extend(&chunk.bytes),
                Err(quinn::ReadError::ConnectionLost(_)) => return Err(StreamError::Lost),
                Ok(None) => std::future::pending().await,
                Err(_) => return Err(STREAM_ENDED.into()),
            }
        }
    }
}

/// Writes messages without ever waiting.
pub struct MessageWriter {
    stream: quinn::SendStream,
    unsent: Unsent,
}

impl MessageWriter {
    /// A writer that sends `preface` before any message.
    pub fn new(stream: quinn::SendStream, preface: &[u8]) -> Self {
        Self {
            stream,
            unsent: Unsent::new(preface),
        }
    }

    /// Queues a message for the next [`flush`](Self::flush).
    pub fn push(&mut self, message: &[u8]) {
        self.unsent.push(message);
    }

    /// Hands QUIC as much as it will take now. Call it on every step.
    pub fn flush(&mut self) -> Result<(), StreamError> {
        let mut context = Context::from_waker(Waker::noop());
        self.unsent.flush(|bytes| {
            match Pin::new(&mut self.stream).poll_write(&mut context, bytes) {
                Poll::Ready(Ok(written)) => Ok(written),
                Poll::Ready(Err(quinn::WriteError::ConnectionLost(_))) => Err(StreamError::Lost),
                Poll::Ready(Err(_)) => Err(STREAM_ENDED.into()),
                Poll::Pending => Ok(0),
            }
        })
    }
}
