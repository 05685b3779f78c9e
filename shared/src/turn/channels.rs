//! The channel number of each peer.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::time::Duration;

const NUMBERS: RangeInclusive<u16> = 0x4000..=0x4fff;

/// A binding lasts ten minutes, and its number and its peer can't be bound otherwise for five more.
const RESERVED_FOR: Duration = Duration::from_secs(16 * 60);

/// When every number is taken, they are searched for lapsed ones no more often than this.
const SEARCH_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Channels {
    by_peer: BTreeMap<SocketAddr, Channel>,
    peers: BTreeMap<u16, SocketAddr>,
    free: Vec<u16>,
    search_at: Duration,
}

pub(super) struct Channel {
    pub number: u16,
    /// The next packet from then on has the server asked to bind it, or to keep it bound.
    pub bind_at: Duration,
}

impl Channels {
    pub fn new() -> Self {
        Self {
            by_peer: BTreeMap::new(),
            peers: BTreeMap::new(),
            free: NUMBERS.rev().collect(),
            search_at: Duration::ZERO,
        }
    }

    pub fn peer_of(&self, number: u16) -> Option<SocketAddr> {
        self.peers.get(&number).copied()
    }

    /// The channel to `peer`, unless it has none and every number is taken.
    pub fn open(&mut self, now: Duration, peer: SocketAddr) -> Option<&mut Channel> {
        if !self.by_peer.contains_key(&peer) {
            if self.free.is_empty() && now >= self.search_at {
                self.free_lapsed(now);
            }
            let (number, bind_at) = (self.free.pop()?, now);
            self.peers.insert(number, peer);
            self.by_peer.insert(peer, Channel { number, bind_at });
        }
        self.by_peer.get_mut(&peer)
    }

    fn free_lapsed(&mut self, now: Duration) {
        self.search_at = now + SEARCH_INTERVAL;
        let has_lapsed =
            |_: &SocketAddr, channel: &mut Channel| now >= channel.bind_at + RESERVED_FOR;
        for (_, channel) in self.by_peer.extract_if(.., has_lapsed) {
            self.peers.remove(&channel.number);
            self.free.push(channel.number);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_goes_to_another_peer_only_once_the_server_has_let_go_of_it() {
        let peer = |port| SocketAddr::from(([192, 0, 2, 1], port));
        let mut channels = Channels::new();
        for port in 0..4096 {
            let channel = channels.open(Duration::ZERO, peer(port)).unwrap();
            channel.bind_at = Duration::from_secs(u64::from(port != 7));
        }
        let (too_soon, newcomer) = (RESERVED_FOR - SEARCH_INTERVAL, peer(5000));
        assert!(channels.open(too_soon, newcomer).is_none());
        let number = channels.open(RESERVED_FOR, newcomer).unwrap().number;
        assert_eq!((number, channels.peer_of(number)), (0x4007, Some(newcomer)));
        assert!(channels.open(RESERVED_FOR, peer(7)).is_none());
    }
}
