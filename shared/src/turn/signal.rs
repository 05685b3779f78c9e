//! Signals: the small packets, beside QUIC's, with which two ends find a direct path and watch it.
//!
//! They are sealed with keys from the connection's own TLS session. So the relay can neither read
//! nor forge one, and a host has no key for a guest that hasn't proved the secret.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use quinn_proto::Side;
use quinn_proto::crypto::Session;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
use serde::{Deserialize, Serialize};

/// A signal starts with this, the connection's name and its own number. The rest is sealed.
const MAGIC: [u8; 4] = *b"\0way";
const HEADER_BYTES: usize = MAGIC.len() + 8 + 8;
const MAX_SIGNAL_BYTES: usize = 128;

/// A signal is refused if it has come before, or if this many newer ones have.
const REMEMBERED: usize = 64;

/// The host's word for one address of a guest. Only somebody who gets packets there learns it.
pub type Token = [u8; 8];

/// Each says all that its sender knows, so that any of them may be lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Signal {
    /// From the guest, through the relay.
    Offer {
        /// Its public address, while it wants the host to punch.
        public: Option<SocketAddr>,
    },
    /// The host's answer, through the relay.
    Answer {
        /// Its public address, and its socket's own port for a guest on the same network.
        direct: Option<(SocketAddr, u16)>,
    },
    /// From the guest, on a direct path. With the right token, it asks the host to use that path.
    Check {
        /// From a reply.
        token: Option<Token>,
    },
    /// From the host, on a direct path: to answer a check, or to punch.
    Reply {
        /// For the address that this is sent to.
        token: Token,
        /// Whether the host is using this path.
        is_used: bool,
        /// Its relayed address, which changes if the server restarts.
        relayed: Option<SocketAddr>,
    },
}

/// One end's keys for the signals of one connection.
pub struct SignalKeys {
    name: u64,
    sealing: LessSafeKey,
    opening: LessSafeKey,
    last_sealed: u64,
    opened: BTreeSet<u64>,
}

impl SignalKeys {
    /// For a guest's connection, once it has shaken hands.
    pub fn for_guest(session: &dyn Session) -> Option<Self> {
        Self::export(session, Side::Client)
    }

    /// For a host's, once the guest has proved the secret.
    pub fn for_host(session: &dyn Session) -> Option<Self> {
        Self::export(session, Side::Server)
    }

    /// A guest's and its host's, with no connection, for tests.
    pub fn pair(material: &[u8; 72]) -> Option<(Self, Self)> {
        Self::from_material(material, Side::Client).zip(Self::from_material(material, Side::Server))
    }

    fn export(session: &dyn Session, side: Side) -> Option<Self> {
        let mut material = [0; 72];
        session
            .export_keying_material(&mut material, b"EXPORTER-backswing-signals", b"")
            .ok()?;
        Self::from_material(&material, side)
    }

    fn from_material(material: &[u8; 72], side: Side) -> Option<Self> {
        let (&name, keys) = material.split_first_chunk()?;
        let key = |bytes| UnboundKey::new(&CHACHA20_POLY1305, bytes).map(LessSafeKey::new);
        let (guests, hosts) = (key(&keys[..32]).ok()?, key(&keys[32..]).ok()?);
        let (sealing, opening) = match side {
            Side::Client => (guests, hosts),
            Side::Server => (hosts, guests),
        };
        Some(Self {
            name: u64::from_be_bytes(name),
            sealing,
            opening,
            last_sealed: 0,
            opened: BTreeSet::new(),
        })
    }

    /// What both ends call this connection.
    pub fn name(&self) -> u64 {
        self.name
    }

    /// The connection that `packet` names, if it has the shape of a signal.
    pub fn name_in(packet: &[u8]) -> Option<u64> {
        let (&name, _) = packet.strip_prefix(&MAGIC)?.split_first_chunk()?;
        (packet.len() <= MAX_SIGNAL_BYTES).then_some(u64::from_be_bytes(name))
    }

    /// The packet for a signal.
    pub fn seal(&mut self, now: Duration, signal: Signal) -> Vec<u8> {
        let body = postcard::to_stdvec(&signal).expect("postcard can write a signal");
        self.seal_bytes(now, body)
    }

    /// The same, for a test whose `body` may be no signal at all.
    pub fn seal_bytes(&mut self, now: Duration, mut body: Vec<u8>) -> Vec<u8> {
        // Numbered by the time, so that no nonce comes twice even if the keys are exported again.
        self.last_sealed = (self.last_sealed + 1).max(now.as_micros() as u64);
        let [name, number] = [self.name, self.last_sealed].map(u64::to_be_bytes);
        let header = [&MAGIC[..], &name, &number].concat();

        self.sealing
            .seal_in_place_append_tag(nonce(number), Aad::from(&header), &mut body)
            .expect("a signal is short enough to seal");
        [header, body].concat()
    }

    /// The signal in `packet`, if the other end sealed it and it hasn't come before.
    pub fn open(&mut self, packet: &[u8]) -> Option<Signal> {
        Self::name_in(packet).filter(|&name| name == self.name)?;
        let (header, body) = packet.split_at_checked(HEADER_BYTES)?;
        let (&number, mut body) = (header.last_chunk()?, body.to_vec());
        let body = self
            .opening
            .open_in_place(nonce(number), Aad::from(header), &mut body)
            .ok()?;
        let number = u64::from_be_bytes(number);
        let is_too_old = self.opened.len() == REMEMBERED && self.opened.first() > Some(&number);
        if is_too_old || !self.opened.insert(number) {
            return None;
        }
        if self.opened.len() > REMEMBERED {
            self.opened.pop_first();
        }
        postcard::from_bytes(body).ok()
    }
}

fn nonce(number: [u8; 8]) -> Nonce {
    let mut nonce = [0; 12];
    nonce[4..].copy_from_slice(&number);
    Nonce::assume_unique_for_key(nonce)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signal_opens_once_at_the_other_end_and_only_if_it_is_untouched() {
        let material = std::array::from_fn(|index| index as u8);
        let (mut guest, mut host) = SignalKeys::pair(&material).unwrap();
        let signal = Signal::Check { token: None };
        let packets = Vec::from_iter((0..100).map(|_| guest.seal(Duration::ZERO, signal)));
        assert!(guest.open(&packets[0]).is_none());
        for index in 0..packets[0].len() {
            let mut touched = packets[0].clone();
            touched[index] ^= 1;
            assert!(host.open(&touched).is_none());
        }

        assert_eq!(host.open(&packets[2]), Some(signal));
        assert_eq!(host.open(&packets[1]), Some(signal));
        assert!(packets[3..].iter().all(|new| host.open(new).is_some()));
        assert!(packets.iter().all(|again| host.open(again).is_none()));
    }
}
