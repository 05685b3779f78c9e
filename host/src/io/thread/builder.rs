//! Setting a [`HostThread`] up, and starting it.

use std::net::{Ipv4Addr, SocketAddr};
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, mpsc};

use backswing_shared::internal::io::{Worker, lock, runtime};
use backswing_shared::{Game, Identity, Socket, Transport};
use tokio::runtime::Runtime;

use super::{HostThread, StartError, serve};
use crate::transport::TransportServer;
use crate::{Host, HostLog, HostOptions, Monitor, Server};
#[cfg(feature = "port-mapping")]
use crate::{MappingOptions, PortMapping};

/// How many events wait to be polled. Later ones reach only the log.
const EVENT_QUEUE: usize = 4096;

/// A [`HostThread`] that has yet to start.
#[must_use]
pub struct HostBuilder<G: Game> {
    game: G,
    options: HostOptions,
    address: SocketAddr,
    // Nothing reads it after a panic, and a builder is promised to be `UnwindSafe`.
    port: Option<AssertUnwindSafe<BoundPort>>,
    // In a mutex only so that a builder stays `Sync` and `UnwindSafe`.
    transports: Mutex<Vec<Box<dyn Transport>>>,
    identity: Option<Identity>,
    folder: Option<PathBuf>,
    frames: bool,
    web: bool,
    #[cfg(feature = "turn")]
    turn: Option<crate::TurnOptions>,
}

/// A bound socket, and the runtime that it belongs to.
struct BoundPort {
    socket: Socket,
    address: SocketAddr,
    runtime: Runtime,
    #[cfg(feature = "port-mapping")]
    mapping: Option<PortMapping>,
}

impl BoundPort {
    fn bind(address: SocketAddr) -> Result<Self, StartError> {
        let runtime = runtime().map_err(StartError::Thread)?;
        let cannot_listen = |cause| StartError::Listen { address, cause };
        let socket = {
            let _inside = runtime.enter();
            Socket::bind(address).map_err(cannot_listen)?
        };
        Ok(Self {
            address: socket.local_address().map_err(cannot_listen)?,
            socket,
            runtime,
            #[cfg(feature = "port-mapping")]
            mapping: None,
        })
    }
}

impl<G: Game> HostBuilder<G> {
    pub(super) fn new(game: G) -> Self {
        Self {
            game,
            options: HostOptions::default(),
            address: (Ipv4Addr::LOCALHOST, 0).into(),
            port: None,
            transports: Mutex::default(),
            identity: None,
            folder: None,
            frames: false,
            web: false,
            #[cfg(feature = "turn")]
            turn: None,
        }
    }

    /// The host's settings.
    pub fn options(self, options: HostOptions) -> Self {
        Self { options, ..self }
    }

    /// Where to listen. The default is a free port of loopback, which only this machine can reach.
    /// For friends, use one such as `[::]:47600`.
    pub fn listen(self, address: SocketAddr) -> Self {
        Self {
            address,
            port: None,
            ..self
        }
    }

    /// Like [`listen`](Self::listen), but takes the port now, and gives the address that it got.
    /// Use it to try another address, or to prepare invites,
    /// before any log is made or any guest can join.
    pub fn bind(&mut self, address: SocketAddr) -> Result<SocketAddr, StartError> {
        let port = BoundPort::bind(address)?;
        self.address = port.address;
        self.port = Some(AssertUnwindSafe(port));
        Ok(self.address)
    }

    /// Asks the router to forward the port that the host will [`listen`](Self::listen) on, and
    /// gives the address for friends' invites. The host renews the mapping,
    /// and removes it when it stops.
    ///
    /// It takes the port now, and blocks as [`PortMapping::request`] does. If the router won't
    /// forward it, the host can still be spawned, for its own network.
    ///
    /// ```no_run
    /// use backswing_host::{HostThread, MappingOptions};
    ///
    /// fn main() -> Result<(), Box<dyn std::error::Error>> {
    ///     let mut builder = HostThread::builder(Tag::default()).listen("[::]:47600".parse()?);
    ///     let public = builder.map_port(MappingOptions::default());
    ///     let host = builder.spawn()?;
    ///     match public {
    ///         Ok(address) => println!("Friends join with {}", host.invite().at(address)),
    ///         Err(error) => println!("Only this network can join: {error}"),
    ///     }
    ///     Ok(())
    /// }
    #[doc = backswing_shared::example_game!()]
    /// ```
    #[cfg(feature = "port-mapping")]
    pub fn map_port(&mut self, options: MappingOptions) -> Result<SocketAddr, StartError> {
        let AssertUnwindSafe(port) = match &mut self.port {
            Some(port) => port,
            none => none.insert(AssertUnwindSafe(BoundPort::bind(self.address)?)),
        };
        // An earlier one goes first, or its removal would take the new one with it.
        port.mapping = None;
        let mapping = PortMapping::request(port.address, options)?;
        Ok(port.mapping.insert(mapping).address()?)
    }

    /// Also admits the guests of a transport of the game's own, such as Steam's sockets. Call it
    /// again for another.
    ///
    /// The host still [listens](Self::listen) for QUIC, by default on loopback only. So whoever
    /// hosts can play by [`HostThread::invite`], and one match can have guests of both kinds.
    pub fn transport(self, transport: impl Transport) -> Self {
        lock(&self.transports).push(Box::new(transport));
        self
    }

    /// Who the host is. By default it is someone new, so no earlier invite works.
    pub fn identity(self, identity: Identity) -> Self {
        Self {
            identity: Some(identity),
            ..self
        }
    }

    /// Writes the hit log and the host's events to a run folder.
    pub fn log_to(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: Some(folder.into()),
            ..self
        }
    }

    /// Whether the folder of [`log_to`](Self::log_to) also gets the host's picture at every tick.
    pub fn record_frames(self, frames: bool) -> Self {
        Self { frames, ..self }
    }

    /// Whether to admit browsers too, over WebTransport on the same port. They need a
    /// [`web_invite`](HostThread::web_invite).
    pub fn web(self, web: bool) -> Self {
        Self { web, ..self }
    }

    /// Also lets guests in through a TURN server, by the invite of [`HostThread::turn`].
    /// [`spawn`](Self::spawn) then waits for the server's answer, and fails if that is no, or after
    /// 5 s of silence.
    #[cfg(feature = "turn")]
    pub fn turn(self, options: crate::TurnOptions) -> Self {
        Self {
            turn: Some(options),
            ..self
        }
    }

    /// Starts the match.
    pub fn spawn(self) -> Result<HostThread<G>, StartError> {
        let identity = match self.identity {
            Some(identity) => identity,
            None => Identity::generate()?,
        };
        let BoundPort {
            socket,
            address,
            runtime,
            #[cfg(feature = "port-mapping")]
            mapping,
        } = match self.port {
            Some(AssertUnwindSafe(port)) => port,
            None => BoundPort::bind(self.address)?,
        };
        let host = Host::new(self.game, self.options);
        host.level_size?;
        #[cfg(feature = "turn")]
        let allocation = self
            .turn
            .map(|options| crate::TurnAllocation::request_on(&runtime, options, &identity, address))
            .transpose()?;
        let mut server = {
            let _inside = runtime.enter();
            Server::new(host, socket, &identity)
                .map_err(|cause| StartError::Listen { address, cause })?
        };
        for transport in lock(&self.transports).drain(..) {
            server.add_transport(TransportServer::new(transport).map_err(StartError::Transport)?);
        }
        if self.web {
            server
                .admit_browsers()
                .map_err(|cause| StartError::Listen { address, cause })?;
        }
        #[cfg(feature = "turn")]
        let turn = allocation.map(|allocation| {
            let handle = allocation.handle();
            server.use_turn(allocation);
            handle
        });
        let log = match self.folder {
            Some(folder) => Some(HostLog::create(folder)?.frames(self.frames)?),
            None => None,
        };

        let (tell, events) = mpsc::sync_channel(EVENT_QUEUE);
        let (calls, to_run) = mpsc::channel();
        let stop_reason = Arc::new(OnceLock::new());
        let reason = stop_reason.clone();
        let monitor = Monitor::new();
        let watched = monitor.clone();
        let job = async move |stop| serve(server, log, to_run, tell, stop, &reason, &watched).await;
        let worker = Worker::spawn("host", runtime, job).map_err(StartError::Thread)?;
        Ok(HostThread {
            invite: identity.invite(from_this_machine(address)),
            web_identity: self.web.then_some(identity),
            events,
            calls,
            stop_reason,
            #[cfg(feature = "turn")]
            turn,
            monitor,
            worker,
            #[cfg(feature = "port-mapping")]
            mapping,
        })
    }
}

/// A socket on `[::]` takes IPv4 too, and many containers have no `[::1]`.
fn from_this_machine(bound: SocketAddr) -> SocketAddr {
    if bound.ip().is_unspecified() {
        (Ipv4Addr::LOCALHOST, bound.port()).into()
    } else {
        bound
    }
}
