//! Which TURN server a host uses, and with what credentials.

use std::time::{Duration, UNIX_EPOCH};

use backswing_shared::{Address, TurnCredentials};

/// How long the credentials in an invite last, when they are made from the secret.
const INVITE_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

/// An allocation must keep the credentials that made it, so the host's own outlast any match.
const OWN_LIFETIME: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// A STUN and TURN server for guests to come through, such as coturn. It must have one relay address.
#[derive(Clone, Debug)]
#[must_use]
#[doc(alias = "relay", alias = "NAT traversal", alias = "hole punching")]
pub struct TurnOptions {
    pub(crate) server: Address,
    pub(crate) access: Access,
    pub(crate) punch: bool,
}

#[derive(Clone)]
pub(crate) enum Access {
    Secret(Vec<u8>),
    ReadyMade(TurnCredentials),
}

backswing_shared::opaque_debug!(Access);

impl TurnOptions {
    /// For a shipped game, whose own service hands out credentials that expire. The invite holds
    /// them too, because each guest needs an allocation of its own.
    pub fn with_credentials(server: Address, credentials: TurnCredentials) -> Self {
        Self::new(server, Access::ReadyMade(credentials))
    }

    /// For the server's operator, who has its shared secret (coturn's `static-auth-secret`). An invite
    /// holds only credentials that are made from it. They last a day, and after half of that there is
    /// a new invite.
    pub fn with_secret(server: Address, secret: impl Into<Vec<u8>>) -> Self {
        Self::new(server, Access::Secret(secret.into()))
    }

    /// Whether to punch holes, as it does by default. Without that, guests stay on the relay, and
    /// never learn the router's public address. The invite still names the address that the host
    /// listens on, so on a machine that has a public one, listen on loopback.
    pub fn punch(self, punch: bool) -> Self {
        Self { punch, ..self }
    }

    fn new(server: Address, access: Access) -> Self {
        Self {
            server,
            access,
            punch: true,
        }
    }
}

/// The credentials that are in use.
pub(crate) struct Issued {
    pub own: TurnCredentials,
    pub guests: TurnCredentials,
    /// The Unix time at which to issue the next.
    pub renew_at: Duration,
}

impl Access {
    /// A server's quota goes by `name`. Guests get another, so that they can't use up the host's.
    pub fn issue(&self, name: u32, unix_time: Duration) -> Issued {
        match self {
            Self::ReadyMade(credentials) => Issued {
                own: credentials.clone(),
                guests: credentials.clone(),
                renew_at: Duration::MAX,
            },
            Self::Secret(secret) => {
                let make = |role, lifetime| {
                    let name = format!("{role}{name:08x}");
                    TurnCredentials::from_secret(secret, &name, UNIX_EPOCH + unix_time + lifetime)
                };
                Issued {
                    own: make("h", OWN_LIFETIME),
                    guests: make("g", INVITE_LIFETIME),
                    renew_at: unix_time + INVITE_LIFETIME / 2,
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invite_gets_other_credentials_than_the_host_and_the_next_long_before_they_expire() {
        let (now, hour) = (
            Duration::from_secs(1_800_000_000),
            Duration::from_secs(3600),
        );
        let issued = Access::Secret(b"north".to_vec()).issue(1, now);
        assert_eq!(issued.guests.username(), "1800086400:g00000001");
        assert_ne!(issued.guests.password(), issued.own.password());
        let expires = UNIX_EPOCH + issued.renew_at + 12 * hour;
        assert_eq!(issued.guests.expires(), Some(expires));
    }
}
