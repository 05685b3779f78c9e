//! Where a host listens, and whom it lets in.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use backswing_host::MAX_GUESTS;
use backswing_host::internal::DEFAULT_GUESTS;
use backswing_shared::{Address, parse_duration};
use clap::{Args, value_parser};

use super::arguments::{Arguments, flag, path_flag, switch};

/// Of a name's addresses, an IPv4 one is the likeliest to have a game behind it.
pub(crate) fn parse_socket_address(text: &str) -> Result<SocketAddr, String> {
    let addresses = text
        .to_socket_addrs()
        .map_err(|error| format!("{error}; expected HOST:PORT, such as 127.0.0.1:7000"))?;
    addresses
        .min_by_key(SocketAddr::is_ipv6)
        .ok_or_else(|| "the name has no address".into())
}

fn parse_lease(text: &str) -> Result<Duration, String> {
    let lease = parse_duration(text).map_err(|error| error.to_string())?;
    if !(2..=24 * 60 * 60).contains(&lease.as_secs()) {
        return Err("a lease lasts from 2s to 24h".to_owned());
    }
    Ok(lease)
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Listen options")]
pub(crate) struct ListenFlags {
    /// Where to listen; port 0 picks a free port [default: every address, port 47600]
    #[arg(long, value_name = "ADDR", value_parser = parse_socket_address)]
    pub listen: Option<SocketAddr>,
    /// Write the invite to this file once the host is ready
    #[arg(long, value_name = "PATH")]
    pub invite_file: Option<PathBuf>,
    /// Turn guests away beyond this many [default: 64]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_GUESTS as i64))]
    pub max_guests: Option<u16>,
    /// The HOST:PORT that friends reach this host at, through port forwarding
    #[arg(long, value_name = "ADDR")]
    pub public_address: Option<Address>,
    /// Ask the router to forward the port, by PCP, NAT-PMP or UPnP,
    /// and print an invite for the internet
    #[arg(long)]
    pub map_port: bool,
    /// How long to ask the router for at a time, from 2s to 24h [default: 10m]
    #[arg(long, value_name = "T", requires = "map_port", value_parser = parse_lease)]
    pub map_lease: Option<Duration>,
    /// Keep the certificate and secret in this file, so that invites outlast a restart
    #[arg(long, value_name = "FILE")]
    pub identity: Option<PathBuf>,
    /// Also admit browsers, on the same port, and print their invite
    #[arg(long)]
    pub web: bool,
    /// Write the browsers' invite to this file, and renew it every week; implies --web
    #[arg(long, value_name = "PATH")]
    pub web_invite_file: Option<PathBuf>,
    #[command(flatten)]
    pub turn: super::turn::TurnFlags,
}

impl ListenFlags {
    pub fn max_guests(&self) -> usize {
        self.max_guests.map_or(DEFAULT_GUESTS, usize::from)
    }

    pub fn admits_browsers(&self) -> bool {
        self.web || self.web_invite_file.is_some()
    }

    pub fn arguments(&self) -> Arguments {
        [
            flag("listen", self.listen),
            path_flag("invite-file", self.invite_file.as_deref()),
            flag("max-guests", self.max_guests),
            flag("public-address", self.public_address.as_ref()),
            switch("map-port", self.map_port),
            flag(
                "map-lease",
                self.map_lease.map(|lease| format!("{}s", lease.as_secs())),
            ),
            path_flag("identity", self.identity.as_deref()),
            switch("web", self.web),
            path_flag("web-invite-file", self.web_invite_file.as_deref()),
            self.turn.arguments(),
        ]
        .concat()
    }
}
