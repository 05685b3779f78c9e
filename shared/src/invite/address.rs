//! Where a host is, as an invite writes it.

use std::fmt;
use std::net::{Ipv6Addr, SocketAddr};
use std::str::FromStr;

use super::InviteError;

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
