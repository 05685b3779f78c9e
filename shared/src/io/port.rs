//! The socket: packets in, in batches, and packets out.

use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use quinn::udp::{self, RecvMeta};
use quinn::{AsyncUdpSocket, UdpPoller};

use crate::Socket;
use crate::quic::{EcnCodepoint, Packet, Transmit};

/// How many reads one call to the system makes. Each costs a little, even if it finds nothing.
const BATCH: usize = if udp::BATCH_SIZE < 8 {
    udp::BATCH_SIZE
} else {
    8
};

/// The most that one read can bring, when the system joins packets from one sender.
const READ_BYTES: usize = 64 * 1024;

/// How many packets for one address go in one call, where the system can split them.
const MAX_SEGMENTS: usize = 10;

/// A socket, as an end of QUIC uses it.
pub struct Port {
    socket: Arc<dyn AsyncUdpSocket>,
    room: Pin<Box<dyn UdpPoller>>,
    landing: Vec<u8>,
    outgoing: Vec<u8>,
    /// What the system had no room for. Nothing else is sent until it has gone.
    stuck: Option<(Transmit, Vec<u8>)>,
}

impl Port {
    /// Takes over `socket`.
    pub fn new(socket: Socket) -> Self {
        let socket = socket.into_quinn();
        Self {
            room: socket.clone().create_io_poller(),
            socket,
            landing: vec![0; BATCH * READ_BYTES],
            outgoing: Vec::new(),
            stuck: None,
        }
    }

    /// The address that it is bound to.
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// How many packets of one size it can send at once.
    pub fn max_packets(&self) -> usize {
        self.socket.max_transmit_segments().min(MAX_SEGMENTS)
    }

    /// Adds one batch to `packets`.
    pub fn poll_receive(
        &mut self,
        context: &mut Context,
        packets: &mut Vec<Packet>,
    ) -> Poll<io::Result<()>> {
        let mut spaces = self.landing.chunks_mut(READ_BYTES);
        let mut buffers: [_; BATCH] =
            std::array::from_fn(|_| IoSliceMut::new(spaces.next().unwrap_or_default()));
        let mut reads = [RecvMeta::default(); BATCH];
        let count = match ready!(self.socket.poll_recv(context, &mut buffers, &mut reads)) {
            // Windows says this when a packet that we sent found nobody there.
            Err(error) if error.kind() == io::ErrorKind::ConnectionReset => 0,
            count => count?,
        };
        for (read, buffer) in reads.iter().zip(&buffers).take(count) {
            packets.extend(
                buffer[..read.len]
                    .chunks(read.stride.max(1))
                    .map(|bytes| Packet {
                        from: read.addr,
                        to: read.dst_ip,
                        ecn: read.ecn.and_then(|ecn| EcnCodepoint::from_bits(ecn as u8)),
                        bytes: bytes.into(),
                    }),
            );
        }
        Poll::Ready(Ok(()))
    }

    /// Whether the system has refused a packet for want of room.
    pub fn is_full(&self) -> bool {
        self.stuck.is_some()
    }

    /// Sends what `next` writes, until it has no more or the port is full. `next` is told how many
    /// packets it may write at once.
    pub fn send_all(&mut self, mut next: impl FnMut(usize, &mut Vec<u8>) -> Option<Transmit>) {
        let mut buffer = std::mem::take(&mut self.outgoing);
        let max_packets = self.max_packets();
        while !self.is_full()
            && let Some(transmit) = next(max_packets, &mut buffer)
        {
            self.send(transmit, &buffer);
        }
        self.outgoing = buffer;
    }

    /// Sends the start of `buffer`. If the port [is full](Self::is_full), or fails,
    /// that is a lost packet.
    pub fn send(&mut self, transmit: Transmit, buffer: &[u8]) {
        let contents = &buffer[..transmit.size];
        let packets = udp::Transmit {
            destination: transmit.destination,
            ecn: transmit
                .ecn
                .and_then(|ecn| udp::EcnCodepoint::from_bits(ecn as u8)),
            contents,
            segment_size: transmit.segment_size,
            src_ip: transmit.src_ip,
        };
        let would_block = |error: io::Error| error.kind() == io::ErrorKind::WouldBlock;
        if !self.is_full() && self.socket.try_send(&packets).is_err_and(would_block) {
            self.stuck = Some((transmit, contents.to_vec()));
        }
    }

    /// Ready once it is not full.
    pub fn poll_room(&mut self, context: &mut Context) -> Poll<()> {
        while self.is_full() {
            let has_room = ready!(self.room.as_mut().poll_writable(context)).is_ok();
            if let Some((transmit, buffer)) = self.stuck.take().filter(|_| has_room) {
                self.send(transmit, &buffer);
            }
        }
        Poll::Ready(())
    }
}
