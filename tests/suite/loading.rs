//! A join goes on for as long as it moves, shows how far it has got, and says where it stopped.

use std::time::Duration;

use backswing_guest::{Client, ConnectionError, Frame, GuestOptions};
use backswing_host::{Host, HostOptions, Server, Transmit};
use backswing_netem::{Direction, Intervention, Luck, impair};
use backswing_shared::internal::quic::{PROOF_BYTES, QuicSetup};
use backswing_shared::internal::wire::{ToGuest, pack};
use backswing_shared::{Channel, Entity, Game, Id, Identity, Pos, World};
use backswing_sim::{Sim, SimGuest};
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep};

use crate::fight::*;
use crate::process::*;
use crate::tag::*;
use crate::venue::{Net, hello};

/// A game that is nothing but a level of so many bytes.
pub struct Atlas(pub usize);

impl Game for Atlas {
    const NAME: &str = "atlas";
    type Level = String;
    type Input = ();
    type Player = ();
    type Look = ();
    type Event = ();
    type Message = ();

    fn step(_: &String, (): &mut (), (): &()) {}

    fn show(id: Id, (): &()) -> Entity<()> {
        Entity::new(id, Pos::ZERO, ())
    }

    fn level(&self) -> String {
        "x".repeat(self.0)
    }

    fn join(&mut self, _: &mut World<Self>, _: Id) {}
}

#[test]
fn a_level_that_takes_over_10_s_arrives_and_the_game_can_watch_it_come() {
    Net::in_virtual_time().run(async |net| {
        let identity = Identity::generate().unwrap();
        let host = Host::new(Atlas(1_000_000), HostOptions::default());
        let mut server = Server::new(host, net.bind(0), &identity).unwrap();
        let invite = identity.invite(server.local_address().unwrap());
        spawn_local(async move {
            loop {
                server.tick().await;
            }
        });

        let thin = link("delay=20ms,rate=400kbit");
        let bind = move |_| {
            Ok(
                impair(net.bind(0).into_quinn(), thin.clone(), Luck::new(1, 1))
                    .0
                    .into(),
            )
        };
        let builder = Client::<Atlas>::builder(&invite, GuestOptions::default()).unwrap();
        let handle = builder.handle();
        let joining = spawn_local(builder.through(bind).join());
        let mut seen = Vec::new();
        while !joining.is_finished() {
            seen.extend(handle.join_progress().filter(|progress| progress.is_level));
            sleep(Duration::from_secs(1)).await;
        }
        let _client = joining.await.unwrap().unwrap();
        assert!(
            seen.len() >= 19 && seen.is_sorted_by_key(|it| it.received),
            "{seen:?}"
        );
        let last = seen.last().unwrap();
        assert!(
            last.received > 900_000 && last.total.abs_diff(1_000_000) < 100,
            "{last:?}"
        );
        assert_eq!(handle.frame().unwrap().level.len(), 1_000_000);
        assert_eq!(handle.join_progress(), None);
    });
}

#[test]
fn a_join_that_stops_says_where() {
    let failure = |guest: SimGuest<Atlas>| {
        let sim = Sim::new(Atlas(500_000)).duration(secs(1.0)).guest(guest);
        sim.run().unwrap_err().to_string()
    };
    let on = |text| SimGuest::new(|_: &Frame<Atlas>| ()).link(link(text));
    let message = failure(on("clean,down.loss=100%"));
    assert!(message.contains("no handshake"), "{message}");
    let message = failure(on("clean,outage=60s@30ms"));
    assert!(message.contains("no welcome came"), "{message}");

    // Small packets still pass, so the connection itself stays up.
    let mut passed = 0;
    let message = failure(on("clean").intercept(move |packet| {
        if packet.direction == Direction::Up || packet.len < 200 {
            return Intervention::Pass;
        }
        passed += packet.len;
        if passed < 100_000 {
            Intervention::Pass
        } else {
            Intervention::Drop
        }
    }));
    let (_, figures) = message
        .split_once("the level stopped arriving at ")
        .expect(&message);
    let figures = Vec::from_iter(
        figures
            .split(' ')
            .filter_map(|word| word.parse::<u32>().ok()),
    );
    assert!(
        matches!(figures[..], [70_000..100_000, 500_000..500_100]),
        "{message}"
    );
}

#[test]
fn keep_alives_and_chat_are_no_movement() {
    Net::in_virtual_time().run(async |net| {
        let mut host = Host::new(Tag::new(|_| {}), HostOptions::default());
        let peer = host.handle_connect(Duration::ZERO);
        host.handle_message(Duration::ZERO, peer, Channel::Reliable, &pack(&hello()));
        host.advance(host.next_tick());
        let level_and_welcome = [(); 2].map(|()| match host.poll_transmit() {
            Some(Transmit::Message(_, Channel::Reliable, message)) => message,
            _ => panic!("no welcome"),
        });

        // A host that welcomes a guest after 6 s, and then only talks.
        let identity = Identity::generate().unwrap();
        let endpoint = QuicSetup::default().host(net.bind(0), &identity).unwrap();
        let invite = identity.invite(endpoint.local_addr().unwrap());
        spawn_local(async move {
            let connection = endpoint.accept().await.unwrap().await.unwrap();
            let (mut send, mut receive) = connection.accept_bi().await.unwrap();
            receive.read_exact(&mut [0; PROOF_BYTES]).await.unwrap();
            sleep(Duration::from_secs(6)).await;
            let chat = pack(&ToGuest::<Tag>::Game("hello".into()));
            for message in level_and_welcome.into_iter().chain(std::iter::repeat(chat)) {
                let framed = [pack(&(message.len() as u32)), message].concat();
                send.write_all(&framed).await.ok();
                sleep(Duration::from_millis(100)).await;
            }
        });

        let started = Instant::now();
        let error = net.join::<Tag>(&invite).await.unwrap_err();
        assert!(
            matches!(&error, ConnectionError::Lost(cause) if cause == "no snapshot came"),
            "{error}"
        );
        assert_eq!(started.elapsed().as_secs(), 16);
    });
}

#[test]
fn the_bots_say_how_a_slow_join_is_going() {
    let here = Sandbox::new();
    let _host = here.host("--scene swarm:3000");
    let bots = here.start(BOTS, "invite.txt --bot idle@down.rate=24kbit");
    wait_until("the bot shows its progress", || {
        bots.stderr()
            .contains("bot-1 is loading the first snapshot: ")
    });
}
