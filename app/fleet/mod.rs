//! What a host does for whoever runs many of them: metrics, health, and Agones.

mod agones;
mod metrics;

use std::net::SocketAddr;
use std::time::Duration;

use backswing_shared::parse_duration;
use clap::Args;

pub(crate) use self::agones::{Agones, Sidecar};
pub(crate) use self::metrics::MetricsPort;
use crate::options::parse_socket_address;

#[derive(Args)]
#[command(next_help_heading = "Operator options")]
pub(crate) struct FleetFlags {
    /// Be ready to run again with this command line: a signal tells guests to come back, and each
    /// start makes a new folder inside --out
    #[arg(long, requires = "identity")]
    pub restartable: bool,
    /// Serve /metrics for Prometheus, and /healthz, on this TCP address
    #[arg(long, value_name = "ADDR", value_parser = parse_socket_address)]
    pub metrics: Option<SocketAddr>,
    /// Report to the Agones sidecar, publish the invite there, and end when the match has emptied
    #[arg(long, conflicts_with_all = ["restartable", "public_address", "map_port", "turn"])]
    pub agones: bool,
    /// How long an empty match waits for guests who were sent to it, or who lost their connection
    #[arg(long, value_name = "T", value_parser = parse_duration, default_value = "2m")]
    #[arg(requires = "agones")]
    pub agones_wait: Duration,
}
