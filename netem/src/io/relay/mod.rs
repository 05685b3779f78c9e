//! A UDP relay that puts a link between any game's clients and its server.
//!
//! Two threads share one [`Switchboard`]. One reads the sockets. The other sleeps until the next
//! held packet is due, on the operating system's own timer, because both tokio's timers and a
//! poll's timeout round up to a whole millisecond.

mod options;
mod port;
mod sockets;
mod stats;
mod switchboard;
mod threads;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use mio::Poll;

pub use options::RelayOptions;
pub use stats::{ClientStats, RelayStats};

use crate::lock::lock;
use switchboard::Switchboard;
use threads::Shared;

/// A running relay. Dropping it stops it, and discards the packets that it holds.
///
/// Clients send to the relay instead of the server. Each gets a link and a luck of its own, and
/// a port of its own on the server's side, so the server can tell them apart. The relay runs on
/// its own threads and the real clock, and needs no async runtime.
///
/// ```no_run
/// use backswing_netem::{Relay, RelayOptions};
///
/// let listen = "127.0.0.1:7001".parse()?;
/// let server = "127.0.0.1:7000".parse()?;
/// let relay = Relay::start(RelayOptions::new(listen, server, "stalls".parse()?))?;
/// // Play, and then:
/// println!("{} packets lost on the way up", relay.stats().up.dropped.packets);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Relay {
    address: SocketAddr,
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

impl Relay {
    /// Binds the listening address and starts relaying.
    ///
    /// # Errors
    ///
    /// [`io::ErrorKind::InvalidInput`] if the server's address names no server or is the relay's
    /// own, or if the link makes ECN marks and the system isn't Linux. Also whatever
    /// the system says if the listening address can't be bound.
    pub fn start(options: RelayOptions) -> io::Result<Self> {
        let server = options.server;
        check_server(server, options.listen)?;
        if options.marks() && !options.carries_ecn() {
            let cause = "the relay can make ECN marks on Linux only";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        }
        let poll = Poll::new()?;
        let switchboard = Switchboard::bind(options, poll.registry())?;
        let address = switchboard.local_addr()?;
        // Port 0 may have picked the port of a server that has yet to start.
        check_server(server, address)?;
        let shared = Arc::new(Shared::new(switchboard, &poll)?);
        // Made first, so that it stops one thread if the other fails to start.
        let mut relay = Self {
            address,
            shared,
            threads: Vec::new(),
        };
        relay.spawn("relay-receive", move |shared| {
            shared.receive_until_stopped(poll)
        })?;
        relay.spawn("relay-release", Shared::release_until_stopped)?;
        Ok(relay)
    }

    /// The address that clients send to.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// The traffic so far.
    pub fn stats(&self) -> RelayStats {
        lock(&self.shared.switchboard).stats()
    }

    fn spawn(&mut self, name: &str, work: impl FnOnce(&Shared) + Send + 'static) -> io::Result<()> {
        let shared = self.shared.clone();
        let builder = thread::Builder::new().name(name.into());
        let thread = builder.spawn(move || work(&shared))?;
        self.threads.push(thread);
        Ok(())
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.shared.stop();
        for thread in self.threads.drain(..) {
            // A thread that panicked has already said why.
            let _ = thread.join();
        }
    }
}

fn check_server(server: SocketAddr, relay: SocketAddr) -> io::Result<()> {
    let cause = if server.port() == 0 || server.ip().to_canonical().is_unspecified() {
        format!("{server} names no server; give its address and port, such as 127.0.0.1:7000")
    } else if sockets::hears(relay, server) {
        format!("{server} is the relay's own address; the server needs a different port")
    } else {
        return Ok(());
    };
    Err(io::Error::new(io::ErrorKind::InvalidInput, cause))
}
