//! Datagrams that have arrived, waiting for quinn to read them.

use std::collections::VecDeque;
use std::io::{self, IoSliceMut};
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use quinn::UdpPoller;
use quinn::udp::{EcnCodepoint, RecvMeta, Transmit};

use crate::delay_line::footprint;

/// Like a real socket, an inbox that nobody reads drops what no longer fits.
const MAX_UNREAD_BYTES: usize = 32 << 20;

#[derive(Debug, Default)]
pub(crate) struct Inbox {
    unread: VecDeque<Datagram>,
    unread_bytes: usize,
    failure: Option<io::Error>,
    reader: Option<Waker>,
}

/// One UDP datagram, as seen from a socket that sends or receives it.
#[derive(Clone, Debug)]
pub(crate) struct Datagram {
    pub peer: SocketAddr,
    pub local_ip: Option<IpAddr>,
    pub ecn: Option<EcnCodepoint>,
    pub payload: Vec<u8>,
}

impl Inbox {
    pub fn push(&mut self, datagram: Datagram) {
        let unread_bytes = self.unread_bytes + footprint(datagram.payload.len());
        if unread_bytes <= MAX_UNREAD_BYTES {
            self.unread_bytes = unread_bytes;
            self.unread.push_back(datagram);
            self.wake_reader();
        }
    }

    /// Gives the reader this error once it has read everything else.
    pub fn fail(&mut self, error: io::Error) {
        self.failure = Some(error);
        self.wake_reader();
    }

    pub fn poll_recv(
        &mut self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        metas: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        if self.unread.is_empty() {
            if let Some(error) = self.failure.take() {
                return Poll::Ready(Err(error));
            }
            self.reader = Some(context.waker().clone());
            return Poll::Pending;
        }
        let count = self.unread.len().min(buffers.len()).min(metas.len());
        for ((datagram, buffer), meta) in self.unread.drain(..count).zip(buffers).zip(metas) {
            self.unread_bytes -= footprint(datagram.payload.len());
            let len = datagram.payload.len().min(buffer.len());
            buffer[..len].copy_from_slice(&datagram.payload[..len]);
            *meta = RecvMeta {
                addr: datagram.peer,
                len,
                stride: len,
                ecn: datagram.ecn,
                dst_ip: datagram.local_ip,
            };
        }
        Poll::Ready(Ok(count))
    }

    fn wake_reader(&mut self) {
        if let Some(reader) = self.reader.take() {
            reader.wake();
        }
    }
}

impl Datagram {
    pub fn transmit(&self) -> Transmit<'_> {
        Transmit {
            destination: self.peer,
            ecn: self.ecn,
            contents: &self.payload,
            segment_size: None,
            src_ip: self.local_ip,
        }
    }
}

impl AsRef<[u8]> for Datagram {
    fn as_ref(&self) -> &[u8] {
        &self.payload
    }
}

/// The datagrams in a buffer that the kernel, or quinn, packed `stride` bytes apart.
pub(crate) fn segments(buffer: &[u8], stride: Option<usize>) -> impl Iterator<Item = &[u8]> {
    let stride = stride.filter(|&stride| stride > 0).unwrap_or(usize::MAX);
    // An empty datagram is still a datagram.
    buffer.chunks(stride).chain(buffer.is_empty().then_some(buffer))
}

/// The poller of a socket that takes every packet at once.
#[derive(Debug)]
pub(crate) struct AlwaysWritable;

impl UdpPoller for AlwaysWritable {
    fn poll_writable(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
