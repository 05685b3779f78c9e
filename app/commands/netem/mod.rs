//! `backswing-netem`: puts a bad link in front of any UDP game, or describes one.

mod describe;
mod relay;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::describe::DescribeArgs;
use self::relay::RelayArgs;
use crate::process::terminal;

const LINKS_AND_EXAMPLES: &str = "\
A link is a preset, settings, or a preset and then settings, separated by commas.
  Presets:   none clean jittery lossy stalls everything far
  Settings:  delay=40ms jitter=30ms reorder=off loss=3% burst=150ms duplicate=1%
             stall=200ms/4s outage=2s@10s rate=256kbit queue=64kB
             rate=64kbit@10s..30s rate=1Mbit@40s  (in place of the plain rate, for a time)
             mark=10% mark-after=5ms  (ECN marks: on a share, or after that wait in the queue)
             trace=FILE interval=1s  (CSV, saved ping output or mahimahi)
Figures are one-way. Put up. or down. in front of a setting to pick a direction.

Examples:
  backswing-netem relay --listen 127.0.0.1:7001 --to 127.0.0.1:7000 --link stalls
  backswing-netem describe far,up.loss=10%
  backswing-netem describe trace=ping.txt --json";

/// Seeded bad network links for any UDP game.
#[derive(Parser)]
#[command(name = "backswing-netem", version, after_help = LINKS_AND_EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Put a link between a game's clients and its server
    #[command(after_help = LINKS_AND_EXAMPLES)]
    Relay(RelayArgs),
    /// Print the delay, loss, rates and marks that a link gives,
    /// and what was read from its recordings
    #[command(after_help = LINKS_AND_EXAMPLES)]
    Describe(DescribeArgs),
}

/// Runs the executable.
pub fn main() -> ExitCode {
    terminal::run(|cli: Cli| match cli.command {
        Command::Relay(args) => relay::run(&args),
        Command::Describe(args) => describe::run(&args),
    })
}
