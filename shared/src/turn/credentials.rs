//! Credentials for a TURN server, and making ones that expire.

use std::net::SocketAddr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::hmac;

use super::{RelayTicket, TurnError};
use crate::invite::routes::MAX_CREDENTIAL_BYTES;

/// A smaller number in front of a username is not a time: this one was in 2001.
const EARLIEST_EXPIRY: u64 = 1_000_000_000;

/// A username and a password for a TURN server. `Debug` leaves them out.
///
/// A game's own service makes them from the server's shared secret, by the scheme of the "TURN REST
/// API", which is coturn's `use-auth-secret`. The username is the Unix time at which they expire, a
/// colon and any name. The password is the base64 of its HMAC-SHA-1 under the secret.
#[derive(Clone, PartialEq, Eq)]
pub struct TurnCredentials {
    pub(super) username: String,
    pub(super) password: String,
}

crate::opaque_debug!(TurnCredentials);

impl TurnCredentials {
    /// Ready-made ones. Each part is 1 to 256 bytes.
    pub fn new(
        username: impl Into<String>,
        password: impl Into<String>,
    ) -> Result<Self, TurnError> {
        let (username, password) = (username.into(), password.into());
        for part in [&username, &password] {
            if !(1..=MAX_CREDENTIAL_BYTES).contains(&part.len()) {
                return Err(TurnError::BadCredentials(
                    "the username and the password must each be 1 to 256 bytes",
                ));
            }
        }
        Ok(Self { username, password })
    }

    /// Makes them from the server's shared secret. They are good until `expires`, in whole seconds.
    /// The server counts its quota for a user by `name`, of which the first 50 characters are used.
    pub fn from_secret(secret: &[u8], name: &str, expires: SystemTime) -> Self {
        let unix_time = expires.duration_since(UNIX_EPOCH).unwrap_or_default();
        let username = format!("{}:{name:.50}", unix_time.as_secs());
        let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, secret);
        let password = STANDARD.encode(hmac::sign(&key, username.as_bytes()));
        Self { username, password }
    }

    /// The username.
    pub fn username(&self) -> &str {
        &self.username
    }

    /// The password.
    pub fn password(&self) -> &str {
        &self.password
    }

    /// When they expire, if the username says.
    pub fn expires(&self) -> Option<SystemTime> {
        UNIX_EPOCH.checked_add(self.unix_expiry()?)
    }

    #[doc(hidden)]
    pub fn have_expired(&self, unix_time: Duration) -> bool {
        self.unix_expiry().is_some_and(|expiry| unix_time >= expiry)
    }

    fn unix_expiry(&self) -> Option<Duration> {
        let seconds = self.username.split(':').next()?.parse().ok()?;
        (seconds >= EARLIEST_EXPIRY).then(|| Duration::from_secs(seconds))
    }
}

impl RelayTicket {
    /// For an invite to the host whose relayed address is `host`.
    pub fn new(server: SocketAddr, host: SocketAddr, credentials: &TurnCredentials) -> Self {
        Self {
            server,
            host,
            username: credentials.username.clone(),
            password: credentials.password.clone(),
        }
    }

    /// What the guest shows the server.
    pub fn credentials(&self) -> TurnCredentials {
        TurnCredentials {
            username: self.username.clone(),
            password: self.password.clone(),
        }
    }
}
