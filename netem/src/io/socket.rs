//! A bad link underneath quinn, so that QUIC's own recovery meets it too.

use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::time::{Instant, Sleep};

use crate::control::LinkControl;
use crate::delay_line::{DelayLine, MAX_HELD_BYTES};
use crate::io::always_writable::AlwaysWritable;
use crate::io::datagram::{Datagram, ecn_after, is_ect, segments};
use crate::io::inbox::Inbox;
use crate::link::Link;
use crate::lock::lock;
use crate::luck::Luck;
use crate::packet::Direction;

/// Room for the largest datagram, and for the largest batch that a kernel coalesces.
const RECEIVE_BUFFER_BYTES: usize = 1 << 16;

/// After this many reads the pump lets other tasks run.
const READS_PER_TURN: usize = 64;

/// Puts `link` between a guest's `socket` and the network: what it sends goes
/// [up](Direction::Up), and what it receives came [down](Direction::Down).
///
/// Only tokio's clock is read, so on a paused runtime the result is deterministic. Its timers
/// round a delay up to a whole millisecond; a packet with no delay waits for no timer. Packets
/// still going up when the socket is dropped are delivered, as long as the runtime lives.
///
/// # Panics
///
/// Outside a tokio runtime that has timers enabled.
pub fn impair(
    socket: Arc<dyn AsyncUdpSocket>,
    link: Link,
    luck: Luck,
) -> (Arc<dyn AsyncUdpSocket>, LinkControl) {
    wrap(
        socket,
        LinkControl::new(link, luck),
        Direction::Up,
        Direction::Down,
    )
}

/// Like [`impair`], for a host's `socket`: what it sends goes [down](Direction::Down), and what
/// it receives came [up](Direction::Up). All its guests share the link's rate and queue.
///
/// # Panics
///
/// Outside a tokio runtime that has timers enabled.
pub fn impair_host(
    socket: Arc<dyn AsyncUdpSocket>,
    link: Link,
    luck: Luck,
) -> (Arc<dyn AsyncUdpSocket>, LinkControl) {
    wrap(
        socket,
        LinkControl::new(link, luck),
        Direction::Down,
        Direction::Up,
    )
}

/// Like [`impair`], for another socket of the same guest, such as the one that it reconnects from.
/// It shares the link of `control`, whose time and counts run on.
///
/// # Panics
///
/// Outside a tokio runtime that has timers enabled.
pub fn impair_again(
    socket: Arc<dyn AsyncUdpSocket>,
    control: &LinkControl,
) -> Arc<dyn AsyncUdpSocket> {
    wrap(socket, control.clone(), Direction::Up, Direction::Down).0
}

/// When a link's first packet entered it.
pub(crate) type Started = Arc<OnceLock<Instant>>;

impl LinkControl {
    /// Link time zero: when the first packet, in either direction, entered the link.
    #[doc(hidden)]
    pub fn started(&self) -> Option<Instant> {
        self.started.get().copied()
    }

    fn start_or_read_clock(&self) -> Duration {
        let now = Instant::now();
        now - *self.started.get_or_init(|| now)
    }
}

fn wrap(
    socket: Arc<dyn AsyncUdpSocket>,
    control: LinkControl,
    outward: Direction,
    inward: Direction,
) -> (Arc<dyn AsyncUdpSocket>, LinkControl) {
    let shared = Arc::new(Shared {
        inner: socket,
        control: control.clone(),
        outward,
        inward,
        outbox: Mutex::new(Outbox {
            held: DelayLine::new(MAX_HELD_BYTES),
            closed: false,
            pump: None,
        }),
        inbox: Mutex::default(),
    });
    tokio::spawn(Pump {
        shared: shared.clone(),
        incoming: DelayLine::new(MAX_HELD_BYTES),
        buffer: vec![0; RECEIVE_BUFFER_BYTES],
        receive_failed: false,
        writable: shared.inner.clone().create_io_poller(),
        timer: Box::pin(tokio::time::sleep(Duration::ZERO)),
    });
    (Arc::new(ImpairedSocket(shared)), control)
}

/// The end that quinn holds. It keeps the trait's default of one segment per send and per
/// receive, so that every datagram has a fate of its own.
#[derive(Debug)]
struct ImpairedSocket(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    inner: Arc<dyn AsyncUdpSocket>,
    control: LinkControl,
    /// The way that sent packets go, and the way that received ones came.
    outward: Direction,
    inward: Direction,
    outbox: Mutex<Outbox>,
    inbox: Mutex<Inbox>,
}

#[derive(Debug)]
struct Outbox {
    held: DelayLine<Datagram>,
    closed: bool,
    pump: Option<Waker>,
}

impl AsyncUdpSocket for ImpairedSocket {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(AlwaysWritable)
    }

    /// Succeeds for a dropped packet too: quinn would take an error as the connection's end.
    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        let mut outbox = lock(&self.0.outbox);
        let due_before = outbox.held.next_due();
        for payload in segments(transmit.contents, transmit.segment_size) {
            self.0.control.offer(
                self.0.outward,
                payload.len(),
                is_ect(transmit.ecn),
                || self.0.control.start_or_read_clock(),
                |due, marked| {
                    let datagram = Datagram {
                        peer: transmit.destination,
                        local_ip: transmit.src_ip,
                        ecn: ecn_after(transmit.ecn, marked),
                        payload: payload.to_vec(),
                    };
                    outbox.held.push(due, datagram)
                },
            );
        }
        // If the inner socket is full, the pump takes over.
        let _ = self.0.send_due(&mut outbox);
        if outbox.held.next_due() != due_before {
            outbox.wake_pump();
        }
        Ok(())
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        buffers: &mut [IoSliceMut<'_>],
        metas: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        lock(&self.0.inbox).poll_recv(context, buffers, metas)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.inner.local_addr()
    }

    fn may_fragment(&self) -> bool {
        self.0.inner.may_fragment()
    }
}

impl Drop for ImpairedSocket {
    fn drop(&mut self) {
        let mut outbox = lock(&self.0.outbox);
        outbox.closed = true;
        outbox.wake_pump();
    }
}

impl Shared {
    fn link_time(&self) -> Duration {
        self.control
            .started()
            .map_or(Duration::ZERO, |started| started.elapsed())
    }

    /// Sends every packet that is due. `Pending` means that the inner socket is full.
    fn send_due(&self, outbox: &mut Outbox) -> Poll<()> {
        let now = self.link_time();
        while let Some(datagram) = outbox.held.peek_due(now) {
            let len = datagram.payload.len();
            match self.inner.try_send(&datagram.transmit()) {
                Ok(()) => self
                    .control
                    .count(self.outward, |counts| counts.delivered.count(len)),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Poll::Pending,
                Err(error) => {
                    tracing::debug!(%error, "the socket refused a packet");
                    self.control
                        .count(self.outward, |counts| counts.dropped.count(len));
                }
            }
            outbox.held.pop_due(now);
        }
        Poll::Ready(())
    }
}

impl Outbox {
    fn wake_pump(&mut self) {
        if let Some(pump) = self.pump.take() {
            pump.wake();
        }
    }
}

/// The task that reads the inner socket, and releases held packets when their time comes.
struct Pump {
    shared: Arc<Shared>,
    incoming: DelayLine<Datagram>,
    buffer: Vec<u8>,
    receive_failed: bool,
    writable: Pin<Box<dyn UdpPoller>>,
    timer: Pin<Box<Sleep>>,
}

impl Future for Pump {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<()> {
        let shared = self.shared.clone();
        let mut outbox = lock(&shared.outbox);
        outbox.pump = Some(context.waker().clone());
        let mut next_out = None;
        if shared.send_due(&mut outbox).is_ready() {
            next_out = outbox.held.next_due();
        } else {
            match self.writable.as_mut().poll_writable(context) {
                Poll::Ready(Ok(())) => context.waker().wake_by_ref(),
                Poll::Ready(Err(error)) => {
                    lock(&shared.inbox).fail(error);
                    return Poll::Ready(());
                }
                Poll::Pending => {}
            }
        }
        let closed = outbox.closed;
        if closed && outbox.held.next_due().is_none() {
            return Poll::Ready(());
        }
        drop(outbox);

        let mut next_in = None;
        if !closed {
            self.receive(context);
            self.deliver_due();
            next_in = self.incoming.next_due();
        }
        let next_due = [next_out, next_in].into_iter().flatten().min();
        if let Some(due) = next_due
            && let Some(started) = shared.control.started()
        {
            self.wake_at(started + due, context);
        }
        Poll::Pending
    }
}

impl Pump {
    fn receive(&mut self, context: &mut Context) {
        for _ in 0..READS_PER_TURN {
            if self.receive_failed {
                return;
            }
            let mut metas = [RecvMeta::default()];
            let buffers = &mut [IoSliceMut::new(&mut self.buffer)];
            match self.shared.inner.poll_recv(context, buffers, &mut metas) {
                Poll::Pending => return,
                Poll::Ready(Ok(0)) => {}
                Poll::Ready(Ok(_)) => self.hold_received(metas[0]),
                // Windows reports an earlier packet's "port unreachable" this way.
                Poll::Ready(Err(error)) if error.kind() == io::ErrorKind::ConnectionReset => {}
                Poll::Ready(Err(error)) => {
                    self.receive_failed = true;
                    lock(&self.shared.inbox).fail(error);
                }
            }
        }
        context.waker().wake_by_ref();
    }

    fn hold_received(&mut self, meta: RecvMeta) {
        for payload in segments(&self.buffer[..meta.len], Some(meta.stride)) {
            self.shared.control.offer(
                self.shared.inward,
                payload.len(),
                is_ect(meta.ecn),
                || self.shared.control.start_or_read_clock(),
                |due, marked| {
                    let datagram = Datagram {
                        peer: meta.addr,
                        local_ip: meta.dst_ip,
                        ecn: ecn_after(meta.ecn, marked),
                        payload: payload.to_vec(),
                    };
                    self.incoming.push(due, datagram)
                },
            );
        }
    }

    fn deliver_due(&mut self) {
        let now = self.shared.link_time();
        while let Some(datagram) = self.incoming.pop_due(now) {
            self.shared.control.count(self.shared.inward, |counts| {
                counts.delivered.count(datagram.payload.len())
            });
            lock(&self.shared.inbox).push(datagram);
        }
    }

    fn wake_at(&mut self, deadline: Instant, context: &mut Context) {
        if self.timer.deadline() != deadline {
            self.timer.as_mut().reset(deadline);
        }
        if self.timer.as_mut().poll(context).is_ready() {
            context.waker().wake_by_ref();
        }
    }
}
