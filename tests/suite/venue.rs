//! A host of the tiny game, and ways to reach it: as an honest guest, or byte by byte.

use std::cell::RefCell;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use backswing_guest::{Client, ConnectionError, Frame, GuestHandle, GuestOptions};
use backswing_host::{Happening, Host, HostEvent, HostOptions, Server};
use backswing_netem::MemoryNetwork;
use backswing_shared::internal::{
    interpolation::*, io::proof_on, io::random_bytes, quic::*, wire::*,
};
use backswing_shared::{Game, Goodbye, HitRecord, Identity, Invite, Socket, Step, Tick, World};
use tokio::task::{JoinHandle, LocalSet, spawn_local};

use crate::tag::{Keys, Tag};

/// Real loopback sockets, or a network in memory on a paused clock.
#[derive(Clone)]
pub enum Net {
    Loopback,
    Virtual(MemoryNetwork),
}

impl Net {
    pub fn in_virtual_time() -> Self {
        Self::Virtual(MemoryNetwork::new())
    }

    pub fn run(self, test: impl AsyncFnOnce(Net)) {
        let paused = matches!(self, Self::Virtual(_));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .start_paused(paused)
            .build()
            .unwrap();
        let bounded = async { tokio::time::timeout(Duration::from_secs(120), test(self)).await };
        LocalSet::new()
            .block_on(&runtime, bounded)
            .expect("the test hung");
    }

    pub fn bind(&self, port: u16) -> Socket {
        let address = SocketAddr::from(([127, 0, 0, 1], port));
        match self {
            Self::Loopback => Socket::bind(address).unwrap(),
            Self::Virtual(network) => network.bind(address).unwrap().into(),
        }
    }

    pub async fn join<G: Game>(&self, invite: &Invite) -> Result<Client<G>, ConnectionError> {
        let net = self.clone();
        Client::join_through(invite, GuestOptions::default(), move |_| Ok(net.bind(0))).await
    }
}

pub struct Venue {
    pub net: Net,
    pub invite: Invite,
    pub address: SocketAddr,
    events: Rc<RefCell<Vec<HostEvent>>>,
    /// When each tick ended.
    pub ticks: Rc<RefCell<Vec<tokio::time::Instant>>>,
    pub server: JoinHandle<()>,
}

impl Venue {
    pub fn open(
        net: &Net,
        options: HostOptions,
        each_tick: impl FnMut(&mut World<Tag>) + Send + 'static,
    ) -> Self {
        Self::open_on(net, net.bind(0), options, each_tick)
    }

    pub fn open_on(
        net: &Net,
        socket: Socket,
        options: HostOptions,
        each_tick: impl FnMut(&mut World<Tag>) + Send + 'static,
    ) -> Self {
        let identity = Identity::generate().unwrap();
        let mut server =
            Server::new(Host::new(Tag::new(each_tick), options), socket, &identity).unwrap();
        let (address, events) = (
            server.local_address().unwrap(),
            Rc::new(RefCell::new(Vec::new())),
        );
        let ticks = Rc::new(RefCell::new(Vec::new()));
        let (log, tick_log) = (events.clone(), ticks.clone());
        let server = spawn_local(async move {
            loop {
                server.tick().await;
                tick_log.borrow_mut().push(tokio::time::Instant::now());
                log.borrow_mut()
                    .extend(std::iter::from_fn(|| server.host().poll_event()));
            }
        });
        Self {
            net: net.clone(),
            invite: identity.invite(address),
            address,
            events,
            ticks,
            server,
        }
    }

    pub fn happenings(&self) -> Vec<Happening> {
        let notice = |event: &HostEvent| {
            if let HostEvent::Noticed(notice) = event {
                Some(notice.what.clone())
            } else {
                None
            }
        };
        self.events.borrow().iter().filter_map(notice).collect()
    }

    pub fn decisions(&self) -> Vec<HitRecord> {
        let record = |event: &HostEvent| {
            if let HostEvent::Decided(record) = event {
                Some(record.clone())
            } else {
                None
            }
        };
        self.events.borrow().iter().filter_map(record).collect()
    }

    /// Waits until the host has logged a refusal with this in its cause.
    pub async fn refusal(&self, naming: &str) {
        let names_it = |what: &Happening| match what {
            Happening::Refused { cause, .. } => cause.contains(naming),
            _ => false,
        };
        self.until(|| self.happenings().iter().any(names_it)).await;
    }

    pub async fn until(&self, is_so: impl Fn() -> bool) {
        while !is_so() {
            assert!(!self.server.is_finished(), "the host died");
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    /// An honest guest, who runs for as long as the test does.
    pub async fn bystander(&self) -> GuestHandle<Tag> {
        let client = self.net.join::<Tag>(&self.invite).await.unwrap();
        let handle = client.handle();
        spawn_local(async move {
            client
                .play(
                    &mut |_: &Frame<Tag>| Keys { run: 1, tag: false },
                    None,
                    std::future::pending(),
                )
                .await
        });
        handle
    }

    /// A connection that has done the handshake and nothing else.
    pub async fn connect(&self) -> quinn::Connection {
        let endpoint = QuicSetup::default()
            .guest(self.net.bind(0), &self.invite)
            .unwrap();
        endpoint
            .connect(self.address, "backswing")
            .unwrap()
            .await
            .unwrap()
    }

    /// A connection that has proved the secret.
    pub async fn authenticate(&self) -> Raw {
        let connection = self.connect().await;
        let (mut send, receive) = connection.open_bi().await.unwrap();
        send.write_all(&proof_on(&connection, &self.invite))
            .await
            .unwrap();
        Raw {
            connection,
            send,
            _receive: receive,
            newest: Tick(0),
        }
    }

    /// A connection that has a client slot and one snapshot.
    pub async fn take_slot(&self) -> Raw {
        let mut raw = self.authenticate().await;
        raw.say(&hello()).await;
        let snapshot = raw.connection.read_datagram().await.unwrap();
        raw.newest = Reassembler::default().insert(&snapshot).unwrap().unwrap().0;
        raw
    }
}

impl Drop for Venue {
    fn drop(&mut self) {
        self.server.abort();
    }
}

pub fn hello() -> ToHost<String> {
    ToHost::Hello(Hello {
        version: PROTOCOL_VERSION,
        ticket: Vec::new(),
        game: Tag::NAME.into(),
        name: "raw\x1b[2J".into(),
        token: random_bytes().unwrap(),
        first_step: Step(0),
    })
}

/// A guest that sends whatever a test tells it to, and never reads its stream.
pub struct Raw {
    pub connection: quinn::Connection,
    pub send: quinn::SendStream,
    _receive: quinn::RecvStream,
    pub newest: Tick,
}

impl Raw {
    pub async fn say(&mut self, message: &ToHost<String>) {
        let bytes = pack(message);
        self.send
            .write_all(&[pack(&(bytes.len() as u32)), bytes].concat())
            .await
            .ok();
    }

    /// A stamp that an honest guest could have made from its one snapshot.
    pub fn stamp(&self) -> Stamp {
        Stamp {
            view: self.newest.time(),
            pair: Pair {
                from: self.newest,
                to: self.newest,
            },
            ..Stamp::default()
        }
    }

    pub fn packet(&self, first: u32, stamp: Stamp) -> InputPacket<Keys> {
        let steps = vec![StampedInput {
            input: Keys { run: 1, tag: true },
            stamp,
            wants_answer: false,
        }];
        InputPacket {
            ack: Ack {
                newest: self.newest,
                ..Ack::default()
            },
            backed: false,
            first: Step(first),
            steps,
        }
    }

    pub async fn goodbye(&self) -> Option<Goodbye> {
        goodbye_in(&self.connection.closed().await)
    }
}
