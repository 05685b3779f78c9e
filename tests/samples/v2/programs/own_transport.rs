//! A host and a guest on a transport of the game's own, in place of QUIC.
//!
//!     cargo run --example own_transport
//!
//! This transport is two queues in memory, which carry 200 bytes at a time and lose every tenth
//! datagram. One on Steam's sockets has the same shape: `docs/transports.md` gives its calls.

use std::collections::VecDeque;
use std::error::Error;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use backswing_guest::GuestThread;
use backswing_host::HostThread;
use backswing_shared::{
    Channel, Connect, ConnectionId, Entity, Game, Goodbye, Id, Pos, Transport, TransportEvent,
    World,
};

const MESSAGE_BYTES: usize = 200;

type Queue = Arc<Mutex<VecDeque<TransportEvent>>>;

/// One end. Whatever it does becomes an event at the other.
struct Pipe {
    incoming: Queue,
    outgoing: Queue,
    datagrams_sent: u64,
    connections_made: u64,
}

impl Pipe {
    fn pair() -> (Self, Self) {
        let (up, down) = (Queue::default(), Queue::default());
        let end = |incoming: &Queue, outgoing: &Queue| Self {
            incoming: incoming.clone(),
            outgoing: outgoing.clone(),
            datagrams_sent: 0,
            connections_made: 0,
        };
        (end(&up, &down), end(&down, &up))
    }
}

fn post(queue: &Queue, event: TransportEvent) {
    queue.lock().unwrap().push_back(event);
}

impl Transport for Pipe {
    fn max_message_bytes(&self) -> usize {
        MESSAGE_BYTES
    }

    fn poll_event(&mut self) -> Option<TransportEvent> {
        self.incoming.lock().unwrap().pop_front()
    }

    fn send(&mut self, connection: ConnectionId, channel: Channel, bytes: &[u8]) -> io::Result<()> {
        if bytes.len() > MESSAGE_BYTES {
            return Err(io::Error::other("the message is too large"));
        }
        if channel == Channel::Datagram {
            self.datagrams_sent += 1;
            if self.datagrams_sent.is_multiple_of(10) {
                return Ok(());
            }
        }
        let message = TransportEvent::Message(connection, channel, bytes.to_vec());
        post(&self.outgoing, message);
        Ok(())
    }

    fn close(&mut self, connection: ConnectionId) {
        let cause = "the other end closed it".to_owned();
        post(
            &self.outgoing,
            TransportEvent::Disconnected(connection, cause),
        );
    }
}

impl Connect for Pipe {
    fn connect(&mut self) -> io::Result<ConnectionId> {
        self.connections_made += 1;
        let connection = ConnectionId(self.connections_made);
        // A real transport finds out here who is calling,
        // and tells the host only of those who may join.
        post(&self.incoming, TransportEvent::Connected(connection));
        post(&self.outgoing, TransportEvent::Connected(connection));
        Ok(connection)
    }
}

/// Runners on a line. A player's input is whether to run.
struct Race;

impl Game for Race {
    const NAME: &str = "race/1";
    type Level = ();
    type Input = bool;
    type Player = Pos;
    type Look = ();
    type Event = ();
    type Message = ();

    fn step(_: &(), pos: &mut Pos, is_running: &bool) {
        if *is_running {
            *pos += Pos::px(4, 0);
        }
    }

    fn show(id: Id, pos: &Pos) -> Entity<()> {
        Entity::new(id, *pos, ())
    }

    fn level(&self) {}

    fn join(&mut self, _: &mut World<Self>, _: Id) -> Pos {
        Pos::ZERO
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (hosts_end, friends_end) = Pipe::pair();
    let host = HostThread::builder(Race).transport(hosts_end).spawn()?;
    // Whoever hosts still plays by the invite, which works on this machine only.
    let me = GuestThread::<Race>::builder(host.invite()).spawn()?;
    let friend = GuestThread::<Race>::builder_over(friends_end).spawn()?;

    friend.hold(true);
    while !(sees_a_winner(&me) || me.has_ended() || friend.has_ended()) {
        std::thread::sleep(Duration::from_millis(16));
    }
    let figures = friend.handle().figures();
    println!(
        "The friend ran 200 px over the pipe, and got {} of {} snapshots.",
        figures.snapshots_received, figures.snapshots_sent
    );

    host.stop()?;
    while !friend.has_ended() {
        std::thread::sleep(Duration::from_millis(16));
    }
    let reason = friend.leave()?;
    println!("It was told: {reason}.");
    assert_eq!(reason, Goodbye::MatchOver);
    me.leave()?;
    Ok(())
}

fn sees_a_winner(guest: &GuestThread<Race>) -> bool {
    guest.frame().is_some_and(|frame| {
        let mut others = frame.view.entities();
        others.any(|runner| runner.pos.to_px()[0] >= 200.0)
    })
}
