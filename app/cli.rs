//! `backswing`: the commands that run a whole match, or look into one.

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::flags::RunFlags;
use crate::launcher::Role;
use crate::{demo, sim_tool, terminal};

const EXAMPLES: &str = "\
Examples:
  backswing demo
  backswing demo --max-rewind auto --duration 60s
  backswing sim --scene swarm:32 --bot strafe@everything --duration 10m --out run";

/// Netcode that hides lag in online co-op games.
#[derive(Parser)]
#[command(name = "backswing", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a host and bots as separate processes on real sockets: by default, six bad links for 20 s
    Demo(RunFlags),
    /// Run the same host and bots in virtual time; the same seed gives the same files
    Sim(RunFlags),
    #[command(hide = true, subcommand)]
    Child(Role),
}

/// Runs the executable.
pub fn main() -> ExitCode {
    terminal::run(|cli: Cli| match cli.command {
        Command::Demo(flags) => demo::run(flags),
        Command::Sim(flags) => sim_tool::run(flags),
        Command::Child(role) => role.run(),
    })
}
