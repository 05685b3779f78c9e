//! `--map-port`: asking the router, and telling whoever hosts what came of it.

use std::net::{IpAddr, SocketAddr};

use backswing_arena::Arena;
use backswing_host::internal::is_public;
use backswing_host::{HostBuilder, MappingError, MappingOptions, PortMapping, StartError};
use backswing_shared::Address;

use crate::options::ListenFlags;
use crate::process::terminal::note;

const WITHOUT_THE_ROUTER: &str = "use a relay (--turn), or an overlay network such as Tailscale";

/// The address that the router forwards, if it was to be asked. If it won't help, the host goes on
/// for those who can reach it anyway.
pub(crate) fn ask_the_router(
    flags: &ListenFlags,
    builder: &mut HostBuilder<Arena>,
) -> Option<Address> {
    if !flags.map_port {
        return None;
    }
    let mut options = MappingOptions::default();
    if let Some(lease) = flags.map_lease {
        options = options.lease(lease);
    }
    tracing::info!("asking the router to forward the port");
    match builder.map_port(options) {
        Ok(address) => {
            let port = address.port();
            if let Some(named) = flags.public_address.as_ref().filter(|it| it.port() != port) {
                tracing::warn!(
                    "the router forwards {address}, so the invite for {named} may not work; \
                     give --public-address the port {port}, or leave it out"
                );
            }
            return Some(address.into());
        }
        Err(StartError::PortMapping(error)) => warn_of(&error),
        Err(error) => tracing::warn!("the port is not forwarded: {error}"),
    }
    None
}

/// `addresses` are those of the host's invites.
pub(crate) fn suggest_if_private(flags: &ListenFlags, addresses: &[(String, Address)]) {
    if flags.map_port || flags.public_address.is_some() || flags.turn.turn.is_some() {
        return;
    }
    let ips = addresses.iter().map(|(_, address)| address.host().parse());
    let mut ips: Vec<IpAddr> = ips.flatten().collect();
    ips.retain(|ip| !ip.is_loopback());
    if !ips.is_empty() && !ips.into_iter().any(is_public) {
        note(
            "This machine has only private addresses. For friends on other networks, add \
             --map-port, which asks your router to forward the port.",
        );
    }
}

fn warn_of(error: &MappingError) {
    let advice = match error {
        MappingError::NotListening { .. } => "Leave out --listen, or give it 0.0.0.0".to_owned(),
        MappingError::NoRouter | MappingError::NoPublicAddress { .. } => {
            format!("For friends on other networks, {WITHOUT_THE_ROUTER}")
        }
        _ => format!(
            "For friends on other networks, allow UPnP or NAT-PMP in the router, forward the port \
             by hand and give --public-address, or {WITHOUT_THE_ROUTER}"
        ),
    };
    tracing::warn!("the port is not forwarded: {error}. {advice}.");
}

/// Says when the mapping is lost, is back, or has moved.
#[derive(Default)]
pub(crate) struct MappingWatch {
    /// The last that the router gave.
    address: Option<SocketAddr>,
    is_forwarded: bool,
}

impl MappingWatch {
    /// Gives the address that is forwarded now.
    pub fn follow(&mut self, mapping: &PortMapping) -> Option<Address> {
        let address = mapping.address();
        match &address {
            Err(error) if self.is_forwarded => warn_of(error),
            Ok(address) if !self.is_forwarded => {
                let protocol = mapping.protocol();
                tracing::info!("the router forwards {address} to this host, by {protocol}");
            }
            _ => {}
        }
        self.is_forwarded = address.is_ok();
        let new = address.ok()?;
        if let Some(old) = self.address.replace(new).filter(|&old| old != new) {
            tracing::warn!("the public address has changed from {old} to {new}; send new invites");
        }
        Some(new.into())
    }
}
