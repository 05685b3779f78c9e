//! `backswing`: the commands that run a whole match, or look into one.

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[cfg(feature = "window")]
use crate::commands::play;
use crate::commands::{audit, child, compare, demo, duel, film, lab, sim};
use crate::options::TrialFlags;
use crate::process::terminal;

const EXAMPLES: &str = "\
Examples:
  backswing demo
  backswing play --link far
  backswing demo --max-rewind auto --duration 60s
  backswing sim --scene swarm:32 --bot strafe@everything --duration 10m --out run
  backswing audit run";

/// Netcode that hides lag in online co-op games.
#[derive(Parser)]
#[command(name = "backswing", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a host and bots as separate processes on real sockets:
    /// by default, six bad links for 20 s
    #[command(after_help = demo::EXAMPLES)]
    Demo(TrialFlags),
    /// Play in a window beside two bots, and print an invite for friends;
    /// --max-rewind is auto by default
    #[cfg(feature = "window")]
    #[command(after_help = play::EXAMPLES)]
    Play(Box<play::PlayArgs>),
    /// Run the same host and bots in virtual time; the same seed gives the same files
    #[command(after_help = sim::EXAMPLES)]
    Sim(TrialFlags),
    /// Judge a run's hit log again, and hold it against what each guest saw; exits 1 on a fault
    #[command(after_help = audit::EXAMPLES)]
    Audit(audit::AuditArgs),
    /// Run three duels that show what lag compensation costs the target
    #[command(after_help = duel::EXAMPLES)]
    Duel(duel::DuelArgs),
    /// Simulate one fight on a perfect link and on a bad one, and save the two screens as a GIF
    #[command(after_help = film::EXAMPLES)]
    Film(Box<film::FilmArgs>),
    /// Serve a web page that replays one action on your screen, a friend's and the host
    #[command(after_help = lab::EXAMPLES)]
    Lab(lab::LabArgs),
    /// Play the same seeded fight under several settings, on the same links:
    /// by default, two buffers
    #[command(after_help = compare::EXAMPLES)]
    Compare(compare::CompareArgs),
    #[command(hide = true, subcommand)]
    Child(child::Role),
}

/// Runs the executable.
pub fn main() -> ExitCode {
    terminal::run(|cli: Cli| match cli.command {
        Command::Demo(flags) => demo::run(flags),
        #[cfg(feature = "window")]
        Command::Play(args) => play::run(*args),
        Command::Sim(flags) => sim::run(flags),
        Command::Audit(args) => audit::run(&args),
        Command::Duel(args) => duel::run(&args),
        Command::Film(args) => film::run(*args),
        Command::Lab(args) => lab::run(args),
        Command::Compare(flags) => compare::run(flags),
        Command::Child(role) => child::run(role),
    })
}
