//! A one-to-one map between tunnels and something that each may have.

use std::collections::BTreeMap;
use std::net::SocketAddr;

/// A tunnel is named by the address that QUIC knows it by.
pub(super) struct Index<K> {
    tunnels: BTreeMap<K, SocketAddr>,
    keys: BTreeMap<SocketAddr, K>,
}

impl<K: Copy + Ord> Index<K> {
    pub fn new() -> Self {
        Self {
            tunnels: BTreeMap::new(),
            keys: BTreeMap::new(),
        }
    }

    pub fn tunnel_of(&self, key: K) -> Option<SocketAddr> {
        self.tunnels.get(&key).copied()
    }

    pub fn key_of(&self, tunnel: SocketAddr) -> Option<K> {
        self.keys.get(&tunnel).copied()
    }

    /// Whatever either was linked to before is let go.
    pub fn link(&mut self, tunnel: SocketAddr, key: K) {
        self.unlink(tunnel);
        if let Some(earlier) = self.tunnels.insert(key, tunnel) {
            self.keys.remove(&earlier);
        }
        self.keys.insert(tunnel, key);
    }

    pub fn unlink(&mut self, tunnel: SocketAddr) {
        if let Some(key) = self.keys.remove(&tunnel) {
            self.tunnels.remove(&key);
        }
    }
}
