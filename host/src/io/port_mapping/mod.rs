//! Port mapping: asking a home router to forward a port, so that nobody has to do it by hand.
//!
//! **The problem.** A router drops every packet from outside that nobody inside has asked for, and
//! a guest's first packet is such a one.
//!
//! **The idea.** Most routers take requests from their own network, in one of three protocols: PCP,
//! the older NAT-PMP, or UPnP. Each lends a public port for a time, so a host that crashes leaves
//! no port open for long.
//!
//! **A case.** A host on 192.168.1.2:47600 asks for ten minutes, and is given 203.0.113.9:47600.
//! That goes in its invite. It asks again every minute, and at the end it gives the port back.

mod error;
mod exchange;
mod gateway;
mod lease;
mod nat_pmp;
mod pcp;
mod public_address;
mod upnp;

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use backswing_shared::internal::io::lock;

pub use self::error::MappingError;
use self::lease::{Grant, Lease, Request};
pub use self::public_address::is_public;

/// A router that restarts forgets its mappings, so even a long lease is renewed this often.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// However short a lease the router gives, it is asked no more often than this.
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);

/// How to ask for a [`PortMapping`].
#[derive(Clone, Debug)]
#[must_use]
pub struct MappingOptions {
    lease: Duration,
    router: Option<Ipv4Addr>,
}

impl Default for MappingOptions {
    fn default() -> Self {
        Self {
            lease: Duration::from_secs(600),
            router: None,
        }
    }
}

impl MappingOptions {
    /// How long to ask for at a time, from 2 s to a day: the longest that the port stays open if
    /// the program is killed. The default is ten minutes, and the router has the last word.
    pub fn lease(self, lease: Duration) -> Self {
        let lease = lease.clamp(Duration::from_secs(2), Duration::from_secs(24 * 60 * 60));
        Self { lease, ..self }
    }

    /// Which router to ask. The default is this machine's default gateway.
    pub fn router(self, router: Ipv4Addr) -> Self {
        Self {
            router: Some(router),
            ..self
        }
    }
}

/// A way to ask a router.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MappingProtocol {
    /// The Port Control Protocol, RFC 6887.
    Pcp,
    /// The NAT Port Mapping Protocol, RFC 6886.
    NatPmp,
    /// UPnP's Internet Gateway Device, version 1 or 2.
    Upnp,
}

impl fmt::Display for MappingProtocol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Pcp => "PCP",
            Self::NatPmp => "NAT-PMP",
            Self::Upnp => "UPnP",
        })
    }
}

/// A public UDP port that the router forwards to this machine. A thread of its own renews it.
/// Dropping it gives the port back, which takes a few seconds if the router has stopped answering.
///
/// [`HostBuilder::map_port`](crate::HostBuilder::map_port) keeps one for a
/// [`HostThread`](crate::HostThread). For a [`Server`](crate::Server), hold one yourself.
#[doc(alias = "UPnP", alias = "NAT-PMP", alias = "PCP")]
#[derive(Debug)]
pub struct PortMapping {
    status: Arc<Mutex<Status>>,
    // In a mutex only so that this is `UnwindSafe`.
    renewal: Mutex<Option<(mpsc::Sender<()>, JoinHandle<()>)>>,
}

#[derive(Debug)]
struct Status {
    protocol: MappingProtocol,
    address: Result<SocketAddrV4, MappingError>,
}

impl PortMapping {
    /// Asks the router to forward a port to a socket that is bound to `listening`. This blocks: for
    /// a moment if the router answers, and for about 6 s if it is silent.
    pub fn request(listening: SocketAddr, options: MappingOptions) -> Result<Self, MappingError> {
        let mut request = Request::new(listening, &options)?;
        let (lease, grant) = Lease::obtain(&request)?;
        request.public_port = grant.public.port();
        let status = Arc::new(Mutex::new(Status {
            protocol: lease.protocol(),
            address: Ok(grant.public),
        }));
        let renewer = Renewer {
            listening,
            options,
            request,
            lease,
            grant,
            granted_at: Instant::now(),
            status: status.clone(),
        };
        let (stop, stop_asked) = mpsc::channel();
        let thread = thread::Builder::new()
            .name("port mapping".to_owned())
            .spawn(move || renewer.run(&stop_asked))?;
        Ok(Self {
            status,
            renewal: Mutex::new(Some((stop, thread))),
        })
    }

    /// Where guests reach the host now, for [`Invite::at`](backswing_shared::Invite::at). It
    /// changes if the router's own address does. It is an error while the lease has run out and the
    /// router won't give another; the thread goes on asking.
    pub fn address(&self) -> Result<SocketAddr, MappingError> {
        lock(&self.status).address.clone().map(SocketAddr::V4)
    }

    /// The protocol by which the router last agreed.
    pub fn protocol(&self) -> MappingProtocol {
        lock(&self.status).protocol
    }
}

impl Drop for PortMapping {
    fn drop(&mut self) {
        if let Some((stop, thread)) = lock(&self.renewal).take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

/// For the fuzzer: what is wrong with `answer` as each kind that a router gives. Nothing is sent.
pub fn errors_in_router_answer(answer: &[u8]) -> Vec<MappingError> {
    let request = Request {
        router: Ipv4Addr::new(192, 168, 1, 1),
        local: SocketAddrV4::new(Ipv4Addr::new(192, 168, 1, 2), 0),
        public_port: 0,
        seconds: 0,
        nonce: [0; 12],
    };
    let mut errors = upnp::errors_in(&request, &String::from_utf8_lossy(answer));
    errors.extend(pcp::decode(&request, answer).err());
    errors.extend(nat_pmp::decode_address(&request, answer).err());
    errors.extend(nat_pmp::decode_port(&request, answer).err());
    errors
}

/// Renews a lease until it is told to stop.
struct Renewer {
    listening: SocketAddr,
    options: MappingOptions,
    request: Request,
    lease: Lease,
    grant: Grant,
    granted_at: Instant,
    status: Arc<Mutex<Status>>,
}

impl Renewer {
    fn run(mut self, stop_asked: &mpsc::Receiver<()>) {
        let mut pause = self.grant.lifetime / 2;
        while stop_asked.recv_timeout(pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE))
            == Err(mpsc::RecvTimeoutError::Timeout)
        {
            pause = match self.renew() {
                Ok(()) => self.grant.lifetime / 2,
                Err(error) => {
                    self.note_failure(error);
                    self.grant.lifetime / 8
                }
            };
        }
        if let Err(error) = self.lease.release(&self.request) {
            tracing::warn!("the router may still be forwarding the port: {error}");
        }
    }

    fn renew(&mut self) -> Result<(), MappingError> {
        self.grant = match self.lease.ask(&self.request) {
            Ok(grant) => grant,
            // A router that has restarted may serve UPnP at another port, or speak something else.
            // And this machine may have a new address, or be on another network.
            Err(_) => {
                let request = Request {
                    public_port: self.request.public_port,
                    nonce: self.request.nonce,
                    ..Request::new(self.listening, &self.options)?
                };
                let (lease, grant) = Lease::obtain(&request)?;
                (self.request, self.lease) = (request, lease);
                grant
            }
        };
        self.granted_at = Instant::now();
        self.request.public_port = self.grant.public.port();
        *lock(&self.status) = Status {
            protocol: self.lease.protocol(),
            address: Ok(self.grant.public),
        };
        tracing::debug!("the router has renewed {}", self.grant.public);
        Ok(())
    }

    fn note_failure(&self, error: MappingError) {
        tracing::debug!("the router has not renewed the port: {error}");
        let is_final = matches!(error, MappingError::NoPublicAddress { .. });
        if is_final || self.granted_at.elapsed() >= self.grant.lifetime {
            lock(&self.status).address = Err(error);
        }
    }
}
