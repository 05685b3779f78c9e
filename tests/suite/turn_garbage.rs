//! A TURN client against a server that talks nonsense, in memory.

use std::net::SocketAddr;
use std::time::Duration;

use backswing_shared::TurnError;
use backswing_shared::internal::turn::TurnClient;
use backswing_shared::internal::turn::stun::{self, Builder, Class, Message};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::turn_rig::{Relay, SERVER, credentials};

/// Noise, an answer to `request` that lacks a true signature, or data from a peer that is made up.
pub fn garbage(luck: &mut Xoshiro256PlusPlus, request: &[u8]) -> Vec<u8> {
    let mut noise = vec![0u8; luck.random_range(1..1200)];
    luck.fill(&mut noise[..]);
    let id = Message::parse(request).map_or([0; 12], |request| request.id);
    match luck.random_range(0..4) {
        0 => noise,
        1 => stun::channel_data(luck.random_range(0x4000..0x5000), &noise),
        2 => Builder::new(stun::ALLOCATE, Class::Success, id)
            .with(stun::XOR_RELAYED_ADDRESS, &noise)
            .with(stun::MESSAGE_INTEGRITY, &[0; 20])
            .finish(),
        _ => Builder::new(stun::DATA_INDICATION, Class::Indication, id)
            .with_address(
                stun::XOR_PEER_ADDRESS,
                SocketAddr::new(SERVER.ip(), luck.random()),
            )
            .with(stun::DATA, &noise)
            .finish(),
    }
}

/// Runs a client for ten seconds against a server that gives `answer` to each packet.
fn after_asking(mut answer: impl FnMut(&[u8]) -> Option<Vec<u8>>) -> TurnClient {
    let mut client = TurnClient::new(Duration::ZERO, SERVER, credentials(), [1; 32]);
    let (mut sent, mut buffer) = (0, Vec::new());
    while let Some(now) = client.poll_timeout().filter(|due| due.as_secs() < 10) {
        client.handle_timeout(now);
        while client.poll_transmit(&mut buffer).is_some() {
            sent += 1;
            assert!(sent < 100, "it floods the server");
            if let Some(answer) = answer(&buffer) {
                client.handle_packet(now, &answer);
            }
        }
    }
    client
}

fn refusal(request: &[u8], code: [u8; 2], reason: &[u8]) -> Builder {
    let request = Message::parse(request).unwrap();
    let error = [&[0, 0][..], &code, reason].concat();
    Builder::new(request.method, Class::Error, request.id).with(stun::ERROR_CODE, &error)
}

#[test]
fn silence_nonsense_and_endless_challenges_each_get_their_own_error() {
    let silent = after_asking(|_| None);
    assert_eq!(silent.error(), Some(&TurnError::Unreachable(SERVER)));

    let mut luck = Xoshiro256PlusPlus::seed_from_u64(1);
    let noisy = after_asking(|request| Some(garbage(&mut luck, request)));
    assert_eq!(noisy.error(), Some(&TurnError::Garbled(SERVER)));

    let challenged = after_asking(|request| {
        let stale = refusal(request, [4, 38], b"").with(stun::REALM, b"realm");
        Some(stale.with(stun::NONCE, b"nonce").finish())
    });
    let refused = TurnError::CredentialsRefused(SERVER);
    assert_eq!(challenged.error(), Some(&refused));
}

#[test]
fn a_servers_own_words_are_cut_short_and_stay_text() {
    let words = "\x1b[2Jno\r\n".repeat(100);
    let client = after_asking(|request| Some(refusal(request, [5, 0], words.as_bytes()).finish()));
    let message = client.error().unwrap().to_string();
    assert!(message.contains("error 500") && message.len() < 250);
    assert!(!message.contains(char::is_control), "{message:?}");
}

#[test]
fn an_allocation_is_not_believed_if_any_byte_of_it_has_changed() {
    let client = "192.0.2.1:1".parse().unwrap();
    let granted_with = |change: &dyn Fn(&mut Vec<u8>)| {
        let mut relay = Relay::default();
        let asked = after_asking(|request| {
            let (_, mut answer) = relay.handle(client, request)?;
            if Message::parse(&answer)?.class == Class::Success {
                change(&mut answer);
            }
            Some(answer)
        });
        asked.allocation().is_some()
    };
    assert!(granted_with(&|_| {}));
    for index in 0..76 {
        assert!(!granted_with(&|answer| answer[index] ^= 1), "{index}");
    }
}

#[test]
fn a_crowd_of_made_up_peers_causes_a_bounded_number_of_requests() {
    let (mut relay, ours) = (Relay::default(), "192.0.2.1:1".parse().unwrap());
    let mut client = after_asking(|request| Some(relay.handle(ours, request)?.1));
    let now = Duration::from_secs(10);
    for port in 1..=600 {
        let data = Builder::new(stun::DATA_INDICATION, Class::Indication, [0; 12])
            .with_address(stun::XOR_PEER_ADDRESS, SocketAddr::new(SERVER.ip(), port))
            .with(stun::DATA, b"hello");
        assert!(client.handle_packet(now, &data.finish()).is_some());
    }
    let requests = std::iter::from_fn(|| client.poll_transmit(&mut Vec::new()));
    assert_eq!(requests.count(), 256);
}
