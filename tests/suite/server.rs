//! The host's own driver of QUIC: what it sends, and what it does when the socket is full.

use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use backswing_guest::Frame;
use backswing_host::HostOptions;
use backswing_shared::Goodbye;
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::task::spawn_local;
use tokio::time::{Instant, Sleep, sleep, sleep_until};

use crate::tag::{Keys, Tag};
use crate::venue::{Net, Venue};

/// A socket with room for one packet in each `gap`.
#[derive(Debug)]
struct Narrow {
    socket: Arc<dyn AsyncUdpSocket>,
    gap: Duration,
    free_at: Mutex<Instant>,
    sent: AtomicU64,
    refused: AtomicU64,
}

#[derive(Debug)]
struct Room(Arc<Narrow>, Pin<Box<Sleep>>);

impl UdpPoller for Room {
    fn poll_writable(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        let free_at = *self.0.free_at.lock().unwrap();
        self.1.as_mut().reset(free_at);
        self.1.as_mut().poll(context).map(Ok)
    }
}

impl AsyncUdpSocket for Narrow {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(Room(self, Box::pin(sleep_until(Instant::now()))))
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        let mut free_at = self.free_at.lock().unwrap();
        if Instant::now() < *free_at {
            self.refused.fetch_add(1, Relaxed);
            return Err(io::ErrorKind::WouldBlock.into());
        }
        *free_at = Instant::now() + self.gap;
        self.sent.fetch_add(1, Relaxed);
        self.socket.try_send(transmit)
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        into: &mut [IoSliceMut],
        meta: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        self.socket.poll_recv(context, into, meta)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }
}

fn venue(net: &Net, gap: Duration) -> (Venue, Arc<Narrow>) {
    let (socket, free_at) = (net.bind(0).into_quinn(), Mutex::new(Instant::now()));
    let narrow = Arc::new(Narrow { socket, gap, free_at, sent: 0.into(), refused: 0.into() });
    let socket: Arc<dyn AsyncUdpSocket> = narrow.clone();
    (Venue::open_on(net, socket.into(), HostOptions::default(), |_| {}), narrow)
}

#[test]
fn acknowledgements_ride_on_snapshots_even_with_no_delay() {
    Net::in_virtual_time().run(async |net| {
        let (venue, socket) = venue(&net, Duration::ZERO);
        let guest = venue.bystander().await;
        sleep(Duration::from_secs(1)).await;
        let (packets, snapshots) = (socket.sent.load(Relaxed), guest.figures().snapshots_received);
        sleep(Duration::from_secs(10)).await;
        assert_eq!(guest.figures().snapshots_received - snapshots, 300);
        assert_eq!(socket.sent.load(Relaxed) - packets, 300);
    });
}

#[test]
fn a_full_socket_loses_nobodys_snapshots() {
    Net::in_virtual_time().run(async |net| {
        // A tick's packets take longer to leave than a tick lasts.
        let (venue, socket) = venue(&net, Duration::from_millis(2));
        let mut guests = Vec::new();
        for _ in 0..10 {
            guests.push(venue.bystander().await);
        }
        sleep(Duration::from_secs(5)).await;
        assert!(socket.refused.load(Relaxed) > 1000);
        for figures in guests.iter().map(|guest| guest.figures()) {
            assert!(figures.snapshots_sent >= 150, "{figures:?}");
            assert_eq!(figures.snapshots_received, figures.snapshots_sent);
        }
    });
}

#[test]
fn a_server_that_is_dropped_tells_its_guests() {
    Net::in_virtual_time().run(async |net| {
        let (venue, _) = venue(&net, Duration::ZERO);
        let client = net.join::<Tag>(&venue.invite).await.unwrap();
        let playing = spawn_local(async {
            client.play(&mut |_: &Frame<Tag>| Keys::default(), None, std::future::pending()).await
        });
        venue.server.abort();
        assert_eq!(playing.await.unwrap().unwrap(), Goodbye::HostStopped);
    });
}
