//! What version 2 of the token adds: more addresses of the host, and a relay.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use super::{Address, InviteError};

/// An invite has no more addresses than this, besides its first.
pub(super) const MAX_OTHER_ADDRESSES: usize = 15;

/// The longest username or password for a relay.
pub(crate) const MAX_CREDENTIAL_BYTES: usize = 256;

/// The ways to a host, besides the address in front of the token.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Routes {
    pub addresses: Vec<Address>,
    pub relay: Option<Box<RelayTicket>>,
}

/// How to reach a host through a TURN server.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RelayTicket {
    /// By number, since a name might lead the two ends to different servers.
    pub server: SocketAddr,
    /// The host's relayed address on that server.
    pub host: SocketAddr,
    /// For an allocation of the guest's own.
    pub username: String,
    /// Its password.
    pub password: String,
}

/// The token's bytes, in postcard. Invites are kept, so this can never change.
#[derive(Serialize, Deserialize)]
struct Stored {
    addresses: Vec<StoredAddress>,
    relay: Option<Box<RelayTicket>>,
}

#[derive(Serialize, Deserialize)]
enum StoredAddress {
    Number(SocketAddr),
    Text(String),
}

impl Routes {
    pub fn is_empty(&self) -> bool {
        self.addresses.is_empty() && self.relay.is_none()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let store = |address: &Address| match address.to_string().parse::<SocketAddr>() {
            Ok(number) if Address::from(number) == *address => StoredAddress::Number(number),
            _ => StoredAddress::Text(address.to_string()),
        };
        let stored = Stored {
            addresses: self.addresses.iter().map(store).collect(),
            relay: self.relay.clone(),
        };
        postcard::to_stdvec(&stored).expect("postcard can write addresses and text")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, InviteError> {
        let Ok((Stored { addresses, relay }, [])) = postcard::take_from_bytes(bytes) else {
            return Err(InviteError::DamagedToken);
        };
        let is_too_long = |relay: &RelayTicket| {
            relay.username.len().max(relay.password.len()) > MAX_CREDENTIAL_BYTES
        };
        if addresses.len() > MAX_OTHER_ADDRESSES || relay.as_deref().is_some_and(is_too_long) {
            return Err(InviteError::DamagedToken);
        }
        let read = |address| match address {
            StoredAddress::Number(number) => Ok(number.into()),
            StoredAddress::Text(text) => text.parse().map_err(|_| InviteError::DamagedToken),
        };
        Ok(Self {
            addresses: addresses.into_iter().map(read).collect::<Result<_, _>>()?,
            relay,
        })
    }
}
