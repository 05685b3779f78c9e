//! Saying clearly why a TURN server can't be used.

use std::net::SocketAddr;

/// Why a TURN server can't be used. Each message says what to do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum TurnError {
    /// The server's name has no address.
    #[error("can't find the TURN server {name:?}: {cause}")]
    #[non_exhaustive]
    Resolve { name: String, cause: String },
    /// The system gave no socket.
    #[error("can't open a UDP socket for the TURN server: {0}")]
    Socket(String),
    /// The server doesn't answer.
    #[error(
        "the TURN server at {0} is unreachable; check that it runs, and that UDP to it isn't blocked"
    )]
    Unreachable(SocketAddr),
    /// The server doesn't accept the username and password.
    #[error(
        "the TURN server at {0} refused the credentials; they are wrong or have run out, or were \
         made from another secret than the server's"
    )]
    CredentialsRefused(SocketAddr),
    /// The host's credentials have run out. Give it newer ones.
    #[error("the TURN credentials have expired; get new ones")]
    CredentialsExpired,
    /// The username or the password is malformed, in this way.
    #[error("the TURN credentials can't be used: {0}")]
    BadCredentials(&'static str),
    /// The credentials in a guest's invite have run out.
    #[error("the invite has expired; ask the host for a new one")]
    InviteExpired,
    /// The server has forgotten our relayed address. Another is being asked for.
    #[error("the TURN server at {0} has lost our allocation, as in a restart; asking for another")]
    AllocationLost(SocketAddr),
    /// The server has no room, or the user's quota is used up.
    #[error("the TURN server at {0} is full, or a quota is used up; try again later")]
    Full(SocketAddr),
    /// The server is set up not to relay from a guest's allocation to the host's.
    #[error(
        "the TURN server at {0} won't relay between its own clients; its operator must allow its \
         relay address as a peer (coturn's allowed-peer-ip)"
    )]
    PeerForbidden(SocketAddr),
    /// The server gave another STUN error, with this code and these words of its own.
    #[error("the TURN server at {server} refused with error {code}, {reason:?}")]
    #[non_exhaustive]
    Refused {
        server: SocketAddr,
        code: u16,
        reason: String,
    },
    /// What answers there is not a TURN server.
    #[error(
        "the answers from {0} are not valid TURN; check that it is a TURN server's UDP address"
    )]
    Garbled(SocketAddr),
    /// The host is no longer at the relayed address that the invite names.
    #[error(
        "the host doesn't answer through the TURN server at {0}; check that the host is running, \
         and if it or the server has restarted, a new invite is needed"
    )]
    HostGone(SocketAddr),
}

impl TurnError {
    #[doc(hidden)]
    pub fn unresolved(name: &str, cause: impl ToString) -> Self {
        Self::Resolve {
            name: name.to_owned(),
            cause: cause.to_string(),
        }
    }
}
