//! A TURN client, and a server that the fuzzer speaks for. It knows the key, so that it gets past
//! the signature.

#![no_main]

use std::time::Duration;

use backswing_shared::TurnCredentials;
use backswing_shared::internal::turn::stun::{self, Builder, Class, Key, Message};
use backswing_shared::internal::turn::{SignalKeys, TurnClient};

/// Milliseconds of waiting, the kind of packet, its attributes, and bytes to send as they are.
type Turn<'a> = (u16, u8, Vec<(u8, &'a [u8])>, &'a [u8]);

libfuzzer_sys::fuzz_target!(|turns: Vec<Turn>| {
    let server = "192.0.2.1:3478".parse().unwrap();
    let credentials = TurnCredentials::new("user", "password").unwrap();
    let key = Key::new("user", b"realm", "password");
    let mut client = TurnClient::new(Duration::ZERO, server, credentials, [0; 32]);
    let (mut now, mut id, mut buffer) = (Duration::ZERO, [0; 12], Vec::new());
    for (wait, kind, attributes, raw) in turns {
        now += Duration::from_millis(wait.into());
        client.handle_timeout(now);
        assert!(client.poll_timeout().is_some_and(|due| due > now));
        while client.poll_transmit(&mut buffer).is_some() {
            if stun::parse_channel_data(&buffer).is_none() {
                id = Message::parse(&buffer).unwrap().id;
            }
        }

        let class = [Class::Success, Class::Error, Class::Indication][usize::from(kind % 3)];
        let mut answer = Builder::new(stun::DATA_INDICATION, class, id);
        for (kind, value) in attributes {
            answer = answer.with(kind.into(), value);
        }
        // The first attribute of a type counts, so these stand in for what the fuzzer leaves out.
        let answer = answer
            .with(stun::ERROR_CODE, &[0, 0, 4, kind / 3])
            .with(stun::REALM, b"realm")
            .with(stun::NONCE, b"nonce")
            .with(stun::LIFETIME, &[0, 0, 0, kind])
            .with(stun::DATA, raw)
            .with_address(stun::XOR_RELAYED_ADDRESS, server)
            .with_address(stun::XOR_MAPPED_ADDRESS, server)
            .with_address(stun::XOR_PEER_ADDRESS, server);
        for packet in [&answer.sign(&key), raw] {
            if let Some((peer, payload)) = client.handle_packet(now, packet) {
                SignalKeys::name_in(payload);
                client.send_to(now, peer, payload);
            }
        }
        if let Some(error) = client.error() {
            assert!(!error.to_string().contains(char::is_control));
        }
    }
});
