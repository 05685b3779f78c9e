//! The invite: all that a guest needs to find a host, trust it, and be trusted.

mod address;
pub(crate) mod routes;

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

pub use self::address::Address;
use self::routes::{MAX_OTHER_ADDRESSES, RelayTicket, Routes};

const SCHEME: &str = "backswing://";

/// A token's first byte. An invite is written in the oldest version that can hold it.
const PLAIN_TOKEN: u8 = 1;
const TOKEN_WITH_ROUTES: u8 = 2;

/// The SHA-256 of a host's certificate.
pub type Fingerprint = [u8; 32];

/// What a guest must prove that it knows.
pub type Secret = [u8; 16];

/// `backswing://HOST:PORT/TOKEN`. The token holds the fingerprint of the host's certificate and
/// a secret. It says nothing about the address in front of it, which can be edited freely. It may
/// hold [further addresses](Self::also_at), and a way through a TURN server.
///
/// `Display` gives the whole invite, secret included. `Debug` leaves the token out.
#[derive(Clone, PartialEq, Eq)]
pub struct Invite {
    address: Address,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) secret: Secret,
    routes: Routes,
}

impl Invite {
    pub(crate) fn new(address: Address, fingerprint: Fingerprint, secret: Secret) -> Self {
        Self {
            address,
            fingerprint,
            secret,
            routes: Routes::default(),
        }
    }

    /// Where the host is.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// Every address at which a guest tries the host, starting with [`address`](Self::address).
    pub fn addresses(&self) -> impl Iterator<Item = &Address> {
        std::iter::once(&self.address).chain(&self.routes.addresses)
    }

    /// An invite to the same host, reached at `address` and in no other way.
    #[must_use]
    pub fn at(&self, address: impl Into<Address>) -> Self {
        Self::new(address.into(), self.fingerprint, self.secret)
    }

    /// The same invite, with one more address for a guest to try. It holds 16 at most, and leaves
    /// out any more.
    #[must_use]
    pub fn also_at(&self, address: impl Into<Address>) -> Self {
        let (mut invite, address) = (self.clone(), address.into());
        let is_new = self.addresses().all(|known| *known != address);
        if is_new && self.routes.addresses.len() < MAX_OTHER_ADDRESSES {
            invite.routes.addresses.push(address);
        }
        invite
    }

    #[doc(hidden)]
    pub fn relay(&self) -> Option<&RelayTicket> {
        self.routes.relay.as_deref()
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_relay(&self, relay: RelayTicket) -> Self {
        let mut invite = self.clone();
        invite.routes.relay = Some(Box::new(relay));
        invite
    }
}

impl FromStr for Invite {
    type Err = InviteError;

    fn from_str(text: &str) -> Result<Self, InviteError> {
        // Chat programs and editors wrap what is pasted in such things.
        let text =
            text.trim_matches(|c: char| c.is_whitespace() || "<>()\"'`*.,;!?\u{feff}".contains(c));
        let (scheme, rest) = text
            .split_at_checked(SCHEME.len())
            .ok_or(InviteError::NoScheme)?;
        if !scheme.eq_ignore_ascii_case(SCHEME) {
            return Err(InviteError::NoScheme);
        }
        let (address, token) = rest.split_once('/').ok_or(InviteError::DamagedToken)?;
        let address = address.parse()?;
        let token = URL_SAFE_NO_PAD
            .decode(token.trim_end_matches('/'))
            .map_err(|_| InviteError::DamagedToken)?;
        let Some((&version @ (PLAIN_TOKEN | TOKEN_WITH_ROUTES), rest)) = token.split_first() else {
            return Err(InviteError::OtherVersion);
        };
        let (&fingerprint, rest) = rest.split_first_chunk().ok_or(InviteError::DamagedToken)?;
        let (&secret, rest) = rest.split_first_chunk().ok_or(InviteError::DamagedToken)?;
        let routes = match version {
            PLAIN_TOKEN if rest.is_empty() => Routes::default(),
            PLAIN_TOKEN => return Err(InviteError::DamagedToken),
            _ => Routes::from_bytes(rest)?,
        };
        Ok(Self {
            address,
            fingerprint,
            secret,
            routes,
        })
    }
}

impl fmt::Display for Invite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (version, routes) = if self.routes.is_empty() {
            (PLAIN_TOKEN, Vec::new())
        } else {
            (TOKEN_WITH_ROUTES, self.routes.to_bytes())
        };
        let token = [&[version][..], &self.fingerprint, &self.secret, &routes].concat();
        write!(
            f,
            "{SCHEME}{}/{}",
            self.address,
            URL_SAFE_NO_PAD.encode(token)
        )
    }
}

impl fmt::Debug for Invite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Invite({})", self.address)
    }
}

/// Why some text is not an invite. No message repeats the token.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InviteError {
    /// It is something else altogether.
    #[error("an invite starts with backswing://, as in backswing://HOST:PORT/TOKEN")]
    NoScheme,
    /// The part before the token is wrong.
    #[error("the address {address:?} {cause}")]
    #[non_exhaustive]
    Address {
        /// As it was written.
        address: String,
        /// What is wrong with it.
        cause: &'static str,
    },
    /// The token is missing, cut short or mistyped.
    #[error("the invite's token is missing, cut short or damaged; copy the whole invite again")]
    DamagedToken,
    /// The token starts in a way that this version doesn't know.
    #[error("the invite's token is damaged, or from a newer Backswing; copy it again, or upgrade")]
    OtherVersion,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn invite(address: &str) -> Invite {
        Invite::new(address.parse().unwrap(), [7; 32], [9; 16])
    }

    #[test]
    fn an_invite_reads_back_however_it_was_pasted() {
        for invite in [
            "127.0.0.1:1",
            "[::1]:47600",
            "[fe80::1%eth0]:1",
            "my-pc.example.org:65535",
        ]
        .map(invite)
        {
            for pasted in [
                format!("{invite}"),
                format!(" <{invite}>.\r\n"),
                format!("({invite})!"),
                format!("\u{feff}\"{invite}/\""),
            ] {
                assert_eq!(pasted.parse(), Ok(invite.clone()));
            }
        }
    }

    #[test]
    fn further_addresses_and_a_relay_read_back_and_any_cut_is_noticed() {
        let mut whole = invite("10.0.0.2:1").with_relay(RelayTicket {
            server: "192.0.2.1:3478".parse().unwrap(),
            host: "192.0.2.1:50000".parse().unwrap(),
            username: "1800000000:guest".to_owned(),
            password: "password".to_owned(),
        });
        for other in ["10.0.0.2:1", "[::0001]:2", "[fe80::1%3]:3", "a.example:4"] {
            whole = whole.also_at(other.parse::<Address>().unwrap());
        }
        assert_eq!(whole.addresses().count(), 4);
        assert_eq!(whole.at(whole.address().clone()), invite("10.0.0.2:1"));

        let text = whole.to_string();
        assert_eq!(text.parse(), Ok(whole));
        for length in text.len() - 100..text.len() {
            let cut = text[..length].parse::<Invite>();
            assert_eq!(cut, Err(InviteError::DamagedToken));
        }
    }

    #[test]
    fn each_fault_has_its_own_message_and_none_shows_the_token() {
        let good = invite("host:1").to_string();
        let token = good.rsplit('/').next().unwrap();
        for (text, cause) in [
            (
                good.replace("backswing", "https"),
                "starts with backswing://",
            ),
            (good.replace(":1/", "/"), "no port"),
            (good.replace(":1/", ":99999/"), "1 to 65535"),
            (good.replace("host", "::1"), "brackets"),
            (good.replace("host", "[fe80::1%]"), "zone"),
            (good[..good.len() - 4].to_owned(), "cut short"),
            (good.replace("/AQ", "/Aw"), "newer"),
        ] {
            let message = text.parse::<Invite>().unwrap_err().to_string();
            assert!(
                message.contains(cause) && !message.contains(&token[..20]),
                "{message}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded::config())]

        #[test]
        fn whatever_reads_as_an_invite_prints_as_one(
            address in "\\PC{0,6}:[0-9]{0,6}",
            tail in "\\PC{0,2}",
        ) {
            let text = invite("a:1").to_string().replace("a:1", &address) + &tail;
            if let Ok(invite) = text.parse::<Invite>() {
                prop_assert_eq!(invite.to_string().parse(), Ok(invite));
            }
        }
    }
}
