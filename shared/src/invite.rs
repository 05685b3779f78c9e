//! The invite: all that a guest needs to find a host, trust it, and be trusted.

use std::fmt;
use std::net::{Ipv6Addr, SocketAddr};
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

const SCHEME: &str = "backswing://";
const TOKEN_VERSION: u8 = 1;

/// The SHA-256 of a host's certificate.
pub type Fingerprint = [u8; 32];

/// What a guest must prove that it knows.
pub type Secret = [u8; 16];

/// `backswing://HOST:PORT/TOKEN`. The token holds the fingerprint of the host's certificate and
/// a secret. It says nothing about the address, which can be edited freely.
///
/// `Display` gives the whole invite, secret included. `Debug` leaves the token out.
#[derive(Clone, PartialEq, Eq)]
pub struct Invite {
    address: Address,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) secret: Secret,
}

impl Invite {
    pub(crate) fn new(address: Address, fingerprint: Fingerprint, secret: Secret) -> Self {
        Self {
            address,
            fingerprint,
            secret,
        }
    }

    /// Where the host is.
    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The same invite, for the same host reached another way.
    #[must_use]
    pub fn at(&self, address: impl Into<Address>) -> Self {
        Self {
            address: address.into(),
            ..*self
        }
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
        match token.split_first() {
            Some((&TOKEN_VERSION, keys)) => {
                let (fingerprint, secret) =
                    keys.split_first_chunk().ok_or(InviteError::DamagedToken)?;
                Ok(Self::new(
                    address,
                    *fingerprint,
                    secret.try_into().map_err(|_| InviteError::DamagedToken)?,
                ))
            }
            _ => Err(InviteError::OtherVersion),
        }
    }
}

impl fmt::Display for Invite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let token = [&[TOKEN_VERSION][..], &self.fingerprint, &self.secret].concat();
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

/// A name or an IP address, and a port: `example.org:47600`, `10.0.0.2:47600` or `[::1]:47600`.
///
/// A link-local IPv6 address takes the guest's own interface as its zone: `[fe80::1%eth0]:47600`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    host: String,
    port: u16,
}

impl Address {
    /// The name or IP address, with no brackets.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// The UDP port.
    pub fn port(&self) -> u16 {
        self.port
    }
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        Self {
            host: address.ip().to_string(),
            port: address.port(),
        }
    }
}

impl FromStr for Address {
    type Err = InviteError;

    fn from_str(text: &str) -> Result<Self, InviteError> {
        let wrong = |cause| InviteError::Address {
            address: text.chars().take(80).collect(),
            cause,
        };
        let (host, port) = match text.rsplit_once(':') {
            Some(parts) if !text.ends_with(']') => parts,
            _ => return Err(wrong("has no port; write it as HOST:PORT")),
        };
        let port = port
            .parse()
            .ok()
            .filter(|&port| port != 0)
            .ok_or_else(|| wrong("needs a port from 1 to 65535"))?;
        let is_name = |host: &str| {
            (1..=253).contains(&host.len())
                && host
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c))
        };
        let host = match host
            .strip_prefix('[')
            .and_then(|host| host.strip_suffix(']'))
        {
            Some(inner) if inner.parse::<Ipv6Addr>().is_ok() => inner,
            Some(inner) if let Some((ip, zone)) = inner.split_once('%') => {
                if ip.parse::<Ipv6Addr>().is_err() || !is_name(zone) {
                    return Err(wrong(
                        "needs an IPv6 address and an interface as its zone, as in [fe80::1%eth0]",
                    ));
                }
                inner
            }
            None if is_name(host) => host,
            _ => {
                return Err(wrong(
                    "needs a name, an IPv4 address, or an IPv6 address in [brackets]",
                ));
            }
        };
        Ok(Self {
            host: host.to_owned(),
            port,
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') {
            write!(f, "[{host}]:{port}")
        } else {
            write!(f, "{host}:{port}")
        }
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
            (good.replace("/AQ", "/Ag"), "newer"),
        ] {
            let message = text.parse::<Invite>().unwrap_err().to_string();
            assert!(
                message.contains(cause) && !message.contains(&token[..20]),
                "{message}"
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn whatever_reads_as_an_invite_prints_as_one(address in "\\PC{0,6}:[0-9]{0,6}", tail in "\\PC{0,2}") {
            let text = invite("a:1").to_string().replace("a:1", &address) + &tail;
            if let Ok(invite) = text.parse::<Invite>() {
                prop_assert_eq!(invite.to_string().parse(), Ok(invite));
            }
        }
    }
}
